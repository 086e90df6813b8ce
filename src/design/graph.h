/* The base graph of a design: which nodes may exchange, and at what cost. */
#ifndef PASSEL_DESIGN_GRAPH_H
#define PASSEL_DESIGN_GRAPH_H

#include "base/arena.h"
#include "passel.h"

typedef struct {
    int u, v;    /* u < v */
    double cost; /* of one transmission in one direction */
} graph_link;

struct passel_graph {
    arena memory;
    int nodes;
    int link_count;
    graph_link *links;
    int *link_at; /* nodes by nodes: a position in `links`, or -1 */
};

/* Of distinct links, which are copied. NULL without memory. */
passel_graph *graph_create(int nodes, const graph_link *links, int link_count);
/* Joins every pair of nodes, at the mean of its two entries in the nodes by nodes `costs`. */
passel_status graph_create_complete(int nodes, const double *costs, passel_graph **graph,
                                    passel_error *error);
void graph_free(passel_graph *graph);

bool graph_cost_is_valid(double cost);

/* Writes the links of a cheapest tree around node 0, as positions, to `tree`, which has room for
 * one per node. Returns the first node that the tree cannot reach, or -1. */
int graph_spanning_tree(const passel_graph *graph, int *tree);

static inline int graph_find(const passel_graph *graph, int u, int v) {
    return graph->link_at[u * graph->nodes + v];
}

#endif
