/* What a round costs under each model. */
#ifndef PASSEL_DESIGN_COST_H
#define PASSEL_DESIGN_COST_H

#include "design/graph.h"
#include "design/mixing.h"

/* Watt-hours for one node's computation and for one transmission, as in the LMS paper. */
#define COMPUTE_ENERGY 0.0003342
#define SEND_ENERGY 0.0009129

/* Of a round with no link. */
double cost_idle(cost_model model, int nodes);
/* What a link adds to a round in which its nodes have no other. */
double cost_of_link(cost_model model, const graph_link *link);
/* Under COST_MATCHINGS this counts the matchings that the links name. */
double cost_of_links(cost_model model, const passel_graph *graph, const mixing_link *links,
                     int count);

int count_touched_nodes(const mixing_link *links, int count);
int count_matchings(const mixing_link *links, int count);

#endif
