/* Pricing when a round pays for each matching: the links form layers, each a heavy matching of what
 * its links would gain beside the other layers. */
#include "design/cost.h"
#include "design/fit.h"

enum { NONE = -1, MAX_EXCHANGE_SWEEPS = 8, REFIT_SWEEPS = 2 };

typedef struct {
    const pricer *search;
    int mate[PASSEL_MAX_DESIGN_NODES];
    double held[PASSEL_MAX_DESIGN_NODES]; /* the gain of the node's link, or 0 */
} matcher;

static double gain_between(const matcher *match, int u, int v) {
    int e = u == NONE || v == NONE ? NONE : graph_find(match->search->task->graph, u, v);
    return e == NONE ? 0 : match->search->gain[e];
}

static void pair(matcher *match, int u, int v) {
    double gain = gain_between(match, u, v);
    if (u != NONE) {
        match->mate[u] = gain > 0 ? v : NONE;
        match->held[u] = gain;
    }
    if (v != NONE) {
        match->mate[v] = gain > 0 ? u : NONE;
        match->held[v] = gain;
    }
}

/* Takes any link that outweighs the two it breaks, counting a link between the partners left. */
static void match_heavily(matcher *match) {
    const pricer *search = match->search;
    for (int v = 0; v < search->m; v++)
        pair(match, v, NONE);
    bool changed = true;
    for (int sweep = 0; changed && sweep < MAX_EXCHANGE_SWEEPS; sweep++) {
        changed = false;
        for (int i = 0; i < search->link_count; i++) {
            int e = (int)search->order[i];
            int u = search->links[e].u;
            int v = search->links[e].v;
            int left_u = match->mate[u];
            int left_v = match->mate[v];
            if (left_u == v || search->gain[e] == 0 ||
                search->gain[e] + gain_between(match, left_u, left_v) <=
                    match->held[u] + match->held[v])
                continue;
            pair(match, u, v);
            pair(match, left_u, left_v);
            changed = true;
        }
    }
}

static void clear_layer(pricer *search, int layer) {
    for (int e = 0; e < search->link_count; e++)
        if (search->links[e].matching == layer)
            fit_set_weight(search, e, 0);
}

static void fill_layer(pricer *search, int layer) {
    for (int e = 0; e < search->link_count; e++)
        search->gain[e] = search->links[e].weight > 0 ? 0 : fit_link(search, e).gain;
    matcher match = {.search = search};
    match_heavily(&match);
    for (int u = 0; u < search->m; u++) {
        if (match.mate[u] < u)
            continue;
        int e = graph_find(search->task->graph, u, match.mate[u]);
        fit_set_weight(search, e, fit_link(search, e).weight);
        search->links[e].matching = layer;
    }
    fit_weights(search, REFIT_SWEEPS);
}

static int count_layers(const pricer *search) {
    int layers = 0;
    for (int e = 0; e < search->link_count; e++)
        if (search->links[e].weight > 0 && search->links[e].matching >= layers)
            layers = search->links[e].matching + 1;
    return layers;
}

void search_matchings(pricer *search) {
    int layers = count_layers(search);
    fit_weights(search, REFIT_SWEEPS);
    /* A given start keeps its number of layers, and half the time its links too. */
    if (layers > 0 && random_bits(&search->task->random) & 1)
        return;
    for (bool growing = layers == 0; growing && layers < search->m;) {
        double before = fit_value(search);
        fill_layer(search, layers);
        growing = fit_value(search) - before > search->price;
        if (growing)
            layers++;
        else
            clear_layer(search, layers);
    }
    for (int layer = 0; layer < layers; layer++) {
        clear_layer(search, layer);
        fill_layer(search, layer);
    }
}
