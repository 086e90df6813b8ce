#include "design/cost.h"

double cost_idle(cost_model model, int nodes) {
    return model == COST_UNICAST || model == COST_BROADCAST ? nodes * COMPUTE_ENERGY : 0;
}

double cost_of_link(cost_model model, const graph_link *link) {
    switch (model) {
    case COST_UNICAST:
        return 2 * SEND_ENERGY * link->cost;
    case COST_HOP:
        return 2 * link->cost;
    case COST_BROADCAST:
        return 2 * SEND_ENERGY;
    default:
        return 1;
    }
}

int count_touched_nodes(const mixing_link *links, int count) {
    bool touched[PASSEL_MAX_DESIGN_NODES] = {false};
    int nodes = 0;
    for (int e = 0; e < count; e++) {
        nodes += !touched[links[e].u] + !touched[links[e].v];
        touched[links[e].u] = touched[links[e].v] = true;
    }
    return nodes;
}

int count_matchings(const mixing_link *links, int count) {
    int matchings = 0;
    for (int e = 0; e < count; e++)
        if (links[e].matching >= matchings)
            matchings = links[e].matching + 1;
    return matchings;
}

double cost_of_links(cost_model model, const passel_graph *graph, const mixing_link *links,
                     int count) {
    if (model == COST_MATCHINGS)
        return count_matchings(links, count);
    double cost = cost_idle(model, graph->nodes);
    if (model == COST_BROADCAST)
        return cost + SEND_ENERGY * count_touched_nodes(links, count);
    for (int e = 0; e < count; e++)
        cost += cost_of_link(model, &graph->links[graph_find(graph, links[e].u, links[e].v)]);
    return cost;
}
