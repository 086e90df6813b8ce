#include "design/pricing.h"

#include "design/cost.h"
#include "design/fit.h"

#include <math.h>

enum { SEARCH_SWEEPS = 4, FINAL_SWEEPS = 4 };
static const double RIDGE = 0.12;
static const double NEGLIGIBLE_WEIGHT = 1e-4;

bool pricer_open(pricer *search, design_task *task) {
    int count = task->graph->link_count;
    arena *memory = &task->memory;
    *search = (pricer){.task = task,
                       .m = task->nodes,
                       .link_count = count,
                       .dual = dense_take(memory, task->nodes, 1),
                       .residual = dense_take(memory, task->nodes, 1),
                       .stretch = ARENA_ARRAY(memory, double, count),
                       .gain = ARENA_ARRAY(memory, double, count),
                       .links = ARENA_ARRAY(memory, mixing_link, count),
                       .order = ARENA_ARRAY(memory, int64_t, count),
                       .chosen = ARENA_ARRAY(memory, int, count)};
    if (memory->failed)
        return false;
    for (int e = 0; e < count; e++) {
        search->links[e] = task->everything.links[e];
        search->order[e] = e;
    }
    return true;
}

/* Z often has low rank, and then leaves weights free to explode in the directions it ignores. */
void pricer_set_dual(pricer *search, const double *dual, double gap, double price) {
    search->price = price;
    dense_copy(search->m, search->dual, dual);
    dense_add_identity(search->m, search->dual, RIDGE * fmax(gap, 1e-9) / search->m);
    for (int e = 0; e < search->link_count; e++)
        search->stretch[e] =
            link_form(search->m, search->dual, search->links[e].u, search->links[e].v);
}

void fit_weights(pricer *search, int sweeps) {
    int count = 0;
    for (int e = 0; e < search->link_count; e++)
        if (search->links[e].weight > 0)
            search->chosen[count++] = e;
    for (int sweep = 0; sweep < sweeps; sweep++)
        for (int i = 0; i < count; i++)
            fit_set_weight(search, search->chosen[i], fit_link(search, search->chosen[i]).weight);
}

double fit_value(const pricer *search) {
    double value = 0;
    for (int e = 0; e < search->link_count; e++) {
        const mixing_link *link = &search->links[e];
        if (link->weight > 0)
            value += link->weight * (search->stretch[e] +
                                     link_form(search->m, search->residual, link->u, link->v));
    }
    return value;
}

/* Keeps each link that gains more than its price. A fresh search starts with higher prices, so that
 * the best links come in first. */
void search_links(pricer *search, bool fresh) {
    static const double MARKUPS[] = {4, 2.5, 1.6, 1.2};
    const design_task *task = search->task;
    int opening = fresh ? 4 : 0;
    for (int e = 0; e < search->link_count; e++)
        search->gain[e] = search->price * cost_of_link(task->model, &task->graph->links[e]);
    for (int sweep = 0; sweep < opening + SEARCH_SWEEPS; sweep++) {
        double markup = sweep < opening ? MARKUPS[sweep] : 1;
        for (int i = 0; i < search->link_count; i++) {
            int e = (int)search->order[i];
            link_fit fit = fit_link(search, e);
            fit_set_weight(search, e, fit.gain > markup * search->gain[e] ? fit.weight : 0);
        }
    }
}

/* Fits the links from `node` to the members; returns what they gain over having none. */
static double refit_star(pricer *search, int node, const bool *member, bool keep) {
    double gain = 0;
    for (int other = 0; other < search->m; other++) {
        int e = graph_find(search->task->graph, node, other);
        if (e >= 0)
            fit_set_weight(search, e, 0);
    }
    for (int step = 0; keep && step < 2 * search->m; step++) {
        int e = graph_find(search->task->graph, node, step % search->m);
        if (e < 0 || !member[step % search->m])
            continue;
        link_fit fit = fit_link(search, e);
        double change = fit.weight - search->links[e].weight;
        gain += 2 * search->stretch[e] * change * change;
        fit_set_weight(search, e, fit.weight);
    }
    return gain;
}

/* A node pays once, and links among paying nodes are free. Keeps each node that earns its price. */
void search_nodes(pricer *search, bool fresh) {
    bool member[PASSEL_MAX_DESIGN_NODES] = {false};
    for (int e = 0; e < search->link_count; e++)
        if (fresh || search->links[e].weight > 0)
            member[search->links[e].u] = member[search->links[e].v] = true;
    int first = (int)random_below(&search->task->random, search->m);
    for (int sweep = 0; sweep < SEARCH_SWEEPS; sweep++) {
        for (int i = 0; i < search->link_count; i++) {
            int e = (int)search->order[i];
            if (member[search->links[e].u] && member[search->links[e].v])
                fit_set_weight(search, e, fit_link(search, e).weight);
        }
        for (int i = 0; sweep + 1 < SEARCH_SWEEPS && i < search->m; i++) {
            int node = (first + i) % search->m;
            member[node] = refit_star(search, node, member, true) > search->price * SEND_ENERGY;
            if (!member[node])
                refit_star(search, node, member, false);
        }
    }
}

/* rho bounds only the average contraction. Scaling to lambda_max(L) <= 2 keeps any one round from
 * amplifying a disagreement. */
static void bound_norm(pricer *search, mixing_candidate *candidate) {
    double *work = search->task->scratch;
    dense_fill(search->m, work, 2, 0);
    laplacian_add(search->m, work, -1, candidate);
    if (dense_factor(search->m, work))
        return;
    double factor = fmin(1, 2 / laplacian_spectrum(search->m, candidate, work).largest);
    for (int e = 0; e < candidate->link_count; e++)
        candidate->links[e].weight *= factor;
}

static void start_from(pricer *search, const mixing_candidate *start) {
    dense_copy(search->m, search->residual, search->dual);
    for (int e = 0; e < search->link_count; e++)
        search->links[e].weight = 0;
    for (int i = 0; start && i < start->link_count; i++) {
        int e = graph_find(search->task->graph, start->links[i].u, start->links[i].v);
        fit_set_weight(search, e, start->links[i].weight);
        search->links[e].matching = start->links[i].matching;
    }
    random_shuffle(&search->task->random, search->order, search->link_count);
}

bool pricer_invent(pricer *search, const mixing_candidate *start, mixing_candidate *candidate) {
    start_from(search, start);
    if (search->task->model == COST_MATCHINGS)
        search_matchings(search);
    else if (search->task->model == COST_BROADCAST)
        search_nodes(search, !start);
    else
        search_links(search, !start);
    fit_weights(search, FINAL_SWEEPS);
    for (int e = 0; e < search->link_count; e++)
        if (search->links[e].weight < NEGLIGIBLE_WEIGHT)
            search->links[e].weight = 0;
    if (!task_candidate(search->task, search->links, search->link_count, true, candidate))
        return false;
    bound_norm(search, candidate);
    return true;
}
