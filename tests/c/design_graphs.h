/* Graphs for the tests of designs. A failure ends the test. */
#ifndef PASSEL_TESTS_DESIGN_GRAPHS_H
#define PASSEL_TESTS_DESIGN_GRAPHS_H

#include "design/graph.h"
#include "design/mixing.h"

/* Node v is joined to v + 1, and the last to node 0 if `closed`. Every cost is 1. */
passel_graph *graph_chain(int nodes, bool closed);
/* A random tree, plus each other link with probability `density`. Costs are 1 to 9. */
passel_graph *graph_random(random_stream *random, int nodes, double density);

#endif
