#include "design/graph.h"

#include "base/error.h"

#include <stdlib.h>

passel_graph *graph_create(int nodes, const graph_link *links, int link_count) {
    arena memory = {0};
    passel_graph *graph = ARENA_ARRAY(&memory, passel_graph, 1);
    graph_link *copies = ARENA_ARRAY(&memory, graph_link, link_count);
    int *link_at = ARENA_ARRAY(&memory, int, (int64_t)nodes *nodes);
    if (memory.failed) {
        arena_release(&memory);
        return NULL;
    }
    for (int i = 0; i < nodes * nodes; i++)
        link_at[i] = -1;
    for (int e = 0; e < link_count; e++) {
        copies[e] = links[e];
        link_at[links[e].u * nodes + links[e].v] = link_at[links[e].v * nodes + links[e].u] = e;
    }
    *graph = (passel_graph){memory, nodes, link_count, copies, link_at};
    return graph;
}

bool graph_cost_is_valid(double cost) {
    return cost >= PASSEL_MIN_LINK_COST && cost <= PASSEL_MAX_LINK_COST;
}

static passel_status list_pairs(int nodes, const double *costs, graph_link *links,
                                passel_error *error) {
    for (int u = 0; u < nodes; u++) {
        for (int v = u + 1; v < nodes; v++) {
            double there = costs[u * nodes + v];
            double back = costs[v * nodes + u];
            if (!graph_cost_is_valid(there) || !graph_cost_is_valid(back))
                return FAIL(error, PASSEL_BAD_DATA,
                            "the link between domains %d and %d costs %g and %g; a cost lies "
                            "between %g and %g",
                            u, v, there, back, PASSEL_MIN_LINK_COST, PASSEL_MAX_LINK_COST);
            *links++ = (graph_link){u, v, (there + back) / 2};
        }
    }
    return PASSEL_OK;
}

passel_status graph_create_complete(int nodes, const double *costs, passel_graph **graph,
                                    passel_error *error) {
    if (nodes < 1 || nodes > PASSEL_MAX_DESIGN_NODES)
        return FAIL(error, PASSEL_BAD_USAGE, "a design has 1 to %d nodes, not %d",
                    PASSEL_MAX_DESIGN_NODES, nodes);
    int link_count = nodes * (nodes - 1) / 2;
    graph_link *links = calloc(link_count + 1, sizeof *links);
    if (!links)
        return FAIL_NO_MEMORY(error);
    passel_status status = list_pairs(nodes, costs, links, error);
    if (status == PASSEL_OK) {
        *graph = graph_create(nodes, links, link_count);
        if (!*graph)
            status = FAIL_NO_MEMORY(error);
    }
    free(links);
    return status;
}

void graph_free(passel_graph *graph) {
    if (!graph)
        return;
    arena memory = graph->memory;
    arena_release(&memory);
}

static bool is_cheaper(const passel_graph *graph, int link, int other) {
    return link >= 0 && (other < 0 || graph->links[link].cost < graph->links[other].cost);
}

/* Prim's algorithm. */
int graph_spanning_tree(const passel_graph *graph, int *tree) {
    bool reached[PASSEL_MAX_DESIGN_NODES] = {false};
    int way_in[PASSEL_MAX_DESIGN_NODES];
    for (int v = 0; v < graph->nodes; v++)
        way_in[v] = -1;
    for (int newest = 0; newest >= 0;) {
        reached[newest] = true;
        int next = -1;
        for (int v = 0; v < graph->nodes; v++) {
            if (reached[v])
                continue;
            if (is_cheaper(graph, graph_find(graph, newest, v), way_in[v]))
                way_in[v] = graph_find(graph, newest, v);
            if (is_cheaper(graph, way_in[v], next < 0 ? -1 : way_in[next]))
                next = v;
        }
        if (next >= 0)
            *tree++ = way_in[next];
        newest = next;
    }
    for (int v = 0; v < graph->nodes; v++)
        if (!reached[v])
            return v;
    return -1;
}
