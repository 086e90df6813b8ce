#include "design_graphs.h"

#include <criterion/criterion.h>

static passel_graph *created(int nodes, const graph_link *links, int count) {
    passel_graph *graph = graph_create(nodes, links, count);
    cr_assert_not_null(graph);
    return graph;
}

passel_graph *graph_chain(int nodes, bool closed) {
    graph_link links[PASSEL_MAX_DESIGN_NODES];
    for (int v = 0; v + 1 < nodes; v++)
        links[v] = (graph_link){v, v + 1, 1};
    links[nodes - 1] = (graph_link){0, nodes - 1, 1};
    return created(nodes, links, nodes - !closed);
}

passel_graph *graph_random(random_stream *random, int nodes, double density) {
    graph_link links[PASSEL_MAX_DESIGN_LINKS];
    int count = 0;
    for (int v = 1; v < nodes; v++) {
        int64_t parent = random_below(random, v);
        for (int u = 0; u < v; u++)
            if (u == parent || random_unit(random) < density)
                links[count++] = (graph_link){u, v, 1 + (double)random_below(random, 9)};
    }
    return created(nodes, links, count);
}
