/* Two phases. Frank-Wolfe steps on a smoothed rho invent candidates that make up for each other's
 * weak directions, at the price of a few matrix products each, and find the budget on the way. Then
 * exact solves of (19) alternate with pricing against their duals. */
#include "design/columns.h"

#include "base/numbers.h"
#include "design/cost.h"
#include "design/pricing.h"

#include <math.h>

enum { MAX_SQUARINGS = 24, PRIOR_STEPS = 4, MOST_STEPS = 2000, LEAST_KEPT = 48, MOST_KEPT = 200 };
enum { MAX_ROUNDS = 16, FRESH_SEARCHES = 32 };
static const double STEP_WORK = 1e9; /* steps times nodes cubed */
static const double SHARPNESS = 2.2;
static const double ROUND_TOLERANCE = 3e-3;
static const double FINAL_TOLERANCE = 1e-6;
static const double ROUND_FLOPS = 1.2e10;

/* The running average of the Frank-Wolfe steps. */
typedef struct {
    master_problem *master;
    pricer *search;
    double *moment; /* E[W W] - J */
    double *power, *work;
    double cost; /* added to idling */
    double gap;  /* smoothed */
    double price;
} walk;

/* The gradient of a Schatten norm of the moment: its power, by squaring, scaled to trace 1. The
 * exponent weights an eigenvalue by about exp(-sharpness * (its distance from rho) / (1 - rho)). */
static void smooth_dual(walk *state, double sharpness) {
    int m = state->master->task->nodes;
    double exponent = sharpness * (1 - state->gap) / state->gap;
    int squarings = (int)fmin(MAX_SQUARINGS, fmax(0, round(log2(exponent))));
    dense_copy(m, state->power, state->moment);
    dense_add_identity(m, state->power, 1e-9);
    dense_centre(m, state->power);
    for (int i = 0; i < squarings; i++) {
        double *square = state->work;
        dense_multiply(m, square, state->power, state->power);
        dense_scale(m, square, 1 / dense_trace(m, square));
        state->work = state->power;
        state->power = square;
    }
    dense_scale(m, state->power, 1 / dense_trace(m, state->power));
    state->gap = fmin(1 - 1e-9, fmax(1e-9, 1 - dense_dot(m, state->power, state->moment)));
}

/* The price of cost, in gap, at which cost * K(rho) is stationary. */
static double balanced_price(const design_task *task, double added_cost, double gap) {
    double root = sqrt(1 - gap);
    return root * (1 - root) / (task->idle_cost + added_cost);
}

/* Under a set budget the price rises after a dear candidate and falls after a cheap one. */
static void steer_price(walk *state, double latest_cost, int step) {
    const design_task *task = state->master->task;
    double allowance = task->budget * task_cost_range(task);
    if (allowance == 0) {
        state->price = balanced_price(task, state->cost, state->gap);
        return;
    }
    double excess = (latest_cost - allowance) / fmax(allowance, latest_cost / 4);
    state->price *= exp(excess * fmax(0.03, 1 / sqrt(step + 4.0)));
    state->price = fmax(state->price, 1e-6 * state->gap / allowance);
}

static double spanning_cost(const design_task *task) {
    int tree[PASSEL_MAX_DESIGN_NODES];
    mixing_link links[PASSEL_MAX_DESIGN_NODES];
    graph_spanning_tree(task->graph, tree);
    for (int i = 0; i < task->nodes - 1; i++) {
        links[i] = task->everything.links[tree[i]];
        links[i].matching = i % 2;
    }
    return cost_of_links(task->model, task->graph, links, task->nodes - 1) - task->idle_cost;
}

/* The first steps need a mixture to answer: suppose one that costs a spanning tree. */
static bool open_walk(walk *state, master_problem *master, pricer *search) {
    design_task *task = master->task;
    int m = task->nodes;
    *state = (walk){.master = master,
                    .search = search,
                    .moment = dense_take(&task->memory, m, 1),
                    .power = dense_take(&task->memory, m, 1),
                    .work = dense_take(&task->memory, m, 1),
                    .cost = spanning_cost(task),
                    .gap = 0.4};
    if (task->memory.failed)
        return false;
    dense_fill(m, state->moment, 1 - state->gap, (state->gap - 1) / m);
    state->price = balanced_price(task, state->cost, state->gap);
    return true;
}

static bool take_step(walk *state, int step) {
    design_task *task = state->master->task;
    candidate_pool *pool = &state->master->pool;
    int m = task->nodes;
    smooth_dual(state, SHARPNESS * sqrt(step + 1.0));
    pricer_set_dual(state->search, state->power, state->gap, state->price);
    mixing_candidate candidate;
    if (!pricer_invent(state->search, NULL, &candidate))
        return false;
    double share = 2.0 / (step + PRIOR_STEPS);
    dense_fill(m, state->work, share, -share / m);
    if (candidate.link_count > 0) {
        if (!pool_add(task, pool, &candidate))
            return false;
        sparse_add_half(&pool->entries[pool->count - 1].contraction, state->work, -share);
        dense_symmetrise(m, state->work);
    }
    dense_scale(m, state->moment, 1 - share);
    dense_add(m, state->moment, 1, state->work);
    state->cost += share * (candidate.cost - task->idle_cost - state->cost);
    steer_price(state, candidate.cost - task->idle_cost, step);
    return true;
}

/* Activates the last `kept` candidates. Returns the budget as a cost, or 0 without memory. */
static double seed_pool(master_problem *master, pricer *search, int steps, int kept) {
    design_task *task = master->task;
    int first = master->pool.count;
    walk state;
    if (!open_walk(&state, master, search))
        return 0;
    for (int step = 0; step < steps; step++)
        if (!take_step(&state, step))
            return 0;
    for (int j = master->pool.count - 1; j >= first && j >= master->pool.count - kept; j--)
        master->pool.entries[j].active = true;
    return task->budget > 0 ? task->budget * task_cost_range(task) : state.cost;
}

/* Adds the candidate found from `start` if it beats every active one, so never a duplicate. */
static bool try_column(master_problem *master, pricer *search, const mixing_candidate *start) {
    design_task *task = master->task;
    mixing_candidate candidate;
    if (!pricer_invent(search, start, &candidate))
        return false;
    double profit = pool_profit_of(task, &candidate, master->dual, master->price);
    return profit <= master->active_profit + 1e-6 * fabs(master->gap) ||
           pool_add(task, &master->pool, &candidate);
}

static bool have_same_links(const mixing_candidate *a, const mixing_candidate *b) {
    if (a->link_count != b->link_count || a->cost != b->cost)
        return false;
    for (int e = 0; e < a->link_count; e++)
        if (a->links[e].u != b->links[e].u || a->links[e].v != b->links[e].v)
            return false;
    return true;
}

static void absorb(mixing_candidate *into, mixing_candidate *other) {
    into->probability = fmin(1, into->probability + other->probability);
    double share = other->probability / into->probability;
    for (int e = 0; e < into->link_count; e++)
        into->links[e].weight += share * (other->links[e].weight - into->links[e].weight);
    other->probability = 0;
}

/* Offers the latest solve's mixture to `best`, with candidates that have the same links merged into
 * their mean. That costs the same and, since squaring is convex, mixes at least as well. */
static bool offer_merged(master_problem *master, mixture *best) {
    design_task *task = master->task;
    mixing_candidate *candidates = master->mix.candidates;
    int count = master->mix.candidate_count;
    for (int j = 0; j < count; j++) {
        mixing_candidate *kept = &candidates[j];
        if (kept->probability == 0)
            continue;
        if (!task_own_links(task, kept))
            return false;
        for (int k = j + 1; k < count; k++)
            if (candidates[k].probability > 0 && have_same_links(kept, &candidates[k]))
                absorb(kept, &candidates[k]);
    }
    if (!task_mixture(task, STRATEGY_COLUMNS, candidates, count, &master->mix))
        return false;
    task_keep_better(task, best, &master->mix);
    return true;
}

static bool price_round(master_problem *master, pricer *search) {
    pricer_set_dual(search, master->dual, master->gap, master->price);
    for (int j = 0; j < master->mix.candidate_count; j++)
        if (!try_column(master, search, &master->mix.candidates[j]))
            return false;
    for (int i = 0; i < FRESH_SEARCHES; i++)
        if (!try_column(master, search, NULL))
            return false;
    return master_revise(master);
}

/* The objective often has a kink at the best budget, so follow only the sign of its slope, with a
 * stride that shrinks at each turn. */
static double next_allowance(const master_problem *master, double *stride) {
    const design_task *task = master->task;
    if (task->budget > 0 || master->gap <= 0)
        return master->allowance;
    bool pays_to_spend = master->price > balanced_price(task, master->allowance, master->gap);
    *stride *= pays_to_spend == (*stride > 0) ? 1.2 : -0.6;
    return fmin(task_cost_range(task), master->allowance * exp(*stride));
}

static bool refine(master_problem *master, pricer *search, double allowance, mixture *best) {
    double stride = 0.02;
    master->flops_left = ROUND_FLOPS;
    for (int round = 0; round < MAX_ROUNDS && master->flops_left > 0; round++) {
        if (!master_solve_active(master, allowance, ROUND_TOLERANCE) ||
            !offer_merged(master, best) || !price_round(master, search))
            return false;
        allowance = next_allowance(master, &stride);
    }
    master->flops_left = ROUND_FLOPS;
    allowance = best->budget * task_cost_range(master->task);
    /* The last, exact solve is to tell the candidates that count from the rest. */
    return master_solve(master, allowance, ROUND_TOLERANCE) &&
           master_solve_active(master, allowance, FINAL_TOLERANCE) && offer_merged(master, best);
}

bool generate_columns(master_problem *master, bool quick, mixture *best) {
    pricer search;
    if (!pricer_open(&search, master->task))
        return false;
    int kept = (int)min_of(MOST_KEPT, LEAST_KEPT + 3 * master->task->nodes);
    double affordable = quick ? 0 : fmin(MOST_STEPS, STEP_WORK / pow(master->task->nodes, 3));
    double allowance = seed_pool(master, &search, (int)fmax(2 * kept, affordable), kept);
    if (allowance == 0)
        return false;
    if (!quick)
        return refine(master, &search, allowance, best);
    return master_solve_active(master, allowance, ROUND_TOLERANCE) && offer_merged(master, best);
}
