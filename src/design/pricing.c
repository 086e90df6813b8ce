#include "design/pricing.h"

#include "base/numbers.h"
#include "design/cost.h"
#include "design/fit.h"

#include <math.h>

enum { SEARCH_SWEEPS = 4, FINAL_SWEEPS = 4, LOCAL_PASSES = 2 };
static const double EVEN_RIDGE = 0.06;
static const double LOCAL_RIDGE = 0.1;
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

static void measure_stretches(pricer *search) {
    for (int e = 0; e < search->link_count; e++)
        search->stretch[e] =
            link_form(search->m, search->dual, search->links[e].u, search->links[e].v);
}

/* Z often has low rank, and then leaves weights free to explode in the directions it ignores. Where
 * mixing is slow they do so around the bottlenecks, whose nodes get a ridge of their own. */
void pricer_set_dual(pricer *search, const double *dual, double gap, double price) {
    int m = search->m;
    search->price = price;
    dense_copy(m, search->dual, dual);
    measure_stretches(search);
    double strain[PASSEL_MAX_DESIGN_NODES] = {0};
    for (int e = 0; e < search->link_count; e++) {
        int ends[] = {search->links[e].u, search->links[e].v};
        for (int i = 0; i < 2; i++)
            if (search->stretch[e] > strain[ends[i]])
                strain[ends[i]] = search->stretch[e];
    }
    double even = EVEN_RIDGE * sqrt(fmax(gap, 1e-9)) / m;
    double local = LOCAL_RIDGE * pow(1 - gap, 6);
    for (int v = 0; v < m; v++)
        search->dual[v * m + v] += even + local * strain[v];
    measure_stretches(search);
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
    int opening = fresh ? (int)COUNT_OF(MARKUPS) : 0;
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

static bool has_bounded_norm(design_task *task, const mixing_candidate *candidate) {
    dense_fill(task->nodes, task->scratch, 2 + 1e-13, 0);
    laplacian_add(task->nodes, task->scratch, -1, candidate);
    return dense_factor(task->nodes, task->scratch);
}

/* With H = L / 2, the ratio of H^9 to H^8 at a node is near the largest eigenvalue whose vector
 * reaches that node. Scales only the links at nodes where it is above 1. */
static void damp_locally(design_task *task, mixing_candidate *candidate) {
    int m = task->nodes;
    double *half = task->scratch;
    double *power = dense_at(m, task->scratch, 1);
    double *fourth = dense_at(m, task->scratch, 2);
    dense_fill(m, half, 0, 0);
    laplacian_add(m, half, 0.5, candidate);
    dense_multiply(m, power, half, half);
    dense_multiply(m, fourth, power, power);
    dense_multiply(m, power, fourth, fourth);
    double excess[PASSEL_MAX_DESIGN_NODES];
    for (int v = 0; v < m; v++) {
        double ninth = 0;
        for (int i = 0; i < m; i++)
            ninth += power[v * m + i] * half[v * m + i];
        excess[v] = ninth > power[v * m + v] ? ninth / power[v * m + v] : 1;
    }
    for (int e = 0; e < candidate->link_count; e++) {
        mixing_link *link = &candidate->links[e];
        link->weight /= fmax(excess[link->u], excess[link->v]);
    }
}

/* rho bounds only the average contraction. Scaling to lambda_max(L) <= 2 keeps any one round from
 * amplifying a disagreement. One heavy spot should not slow every link, so that comes last. */
static void bound_norm(design_task *task, mixing_candidate *candidate) {
    for (int pass = 0; pass < LOCAL_PASSES; pass++) {
        if (has_bounded_norm(task, candidate))
            return;
        damp_locally(task, candidate);
    }
    double factor = fmin(1, 2 / laplacian_spectrum(task->nodes, candidate, task->scratch).largest);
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
    bound_norm(search->task, candidate);
    return true;
}
