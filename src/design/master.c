#include "design/master.h"

#include "design/sdp.h"

#include <math.h>
#include <stdlib.h>

enum { MAX_ACTIVE = 512, LEAST_ADMITTED = 24, MAX_DROPS = 2, MAX_REVISIONS = 60 };
enum { MAX_BUDGETS = 24, BUDGET_GRID = 4096 };
static const double SEARCH_FLOPS = 2e11;
static const double LOOSE_TOLERANCE = 1e-2;
static const double SEARCH_TOLERANCE = 1e-3;
static const double FINAL_TOLERANCE = 1e-7;

bool master_open(master_problem *master, design_task *task) {
    *master = (master_problem){.task = task,
                               .dual = dense_take(&task->memory, task->nodes, 1),
                               .pool_dual = dense_take(&task->memory, task->nodes, 1),
                               .flops_left = SEARCH_FLOPS};
    return !task->memory.failed;
}

static double added_cost(const master_problem *master, const pool_entry *entry) {
    return entry->candidate.cost - master->task->idle_cost;
}

static double profit_of(const master_problem *master, const pool_entry *entry) {
    return sparse_dot(&entry->contraction, master->dual) -
           master->price * added_cost(master, entry);
}

/* The active entries, as the solver takes them. */
typedef struct {
    int count;
    pool_entry *entries[MAX_ACTIVE];
    sparse_symmetric terms[MAX_ACTIVE];
    double ones[MAX_ACTIVE], costs[MAX_ACTIVE], probabilities[MAX_ACTIVE];
    mixing_candidate candidates[MAX_ACTIVE + 1];
} active_set;

static void gather(master_problem *master, active_set *set) {
    for (int j = 0; j < master->pool.count; j++) {
        pool_entry *entry = &master->pool.entries[j];
        entry->active &= set->count < MAX_ACTIVE;
        if (!entry->active)
            continue;
        set->entries[set->count] = entry;
        set->terms[set->count] = entry->contraction;
        set->ones[set->count] = 1;
        set->costs[set->count++] = added_cost(master, entry) / master->allowance;
    }
}

static void adopt_dual(master_problem *master, const active_set *set, const sdp_answer *answer) {
    int m = master->task->nodes;
    dense_centre(m, master->dual);
    double trace = dense_trace(m, master->dual);
    dense_scale(m, master->dual, 1 / trace);
    master->price = answer->row_prices[1] / (trace * master->allowance);
    master->active_profit = 0;
    master->busy = 0;
    for (int j = 0; j < set->count; j++) {
        pool_entry *entry = set->entries[j];
        entry->candidate.probability = set->probabilities[j];
        master->busy += set->probabilities[j];
        master->active_profit = fmax(master->active_profit, profit_of(master, entry));
    }
}

/* Drops what an interior point leaves for zeros, and grows the rest until a row is tight. */
static bool adopt_probabilities(master_problem *master, active_set *set, double negligible) {
    design_task *task = master->task;
    double total = 0;
    double spent = 0;
    for (int j = 0; j < set->count; j++) {
        double p = set->probabilities[j] > negligible ? set->probabilities[j] : 0;
        set->candidates[j + 1] = set->entries[j]->candidate;
        set->candidates[j + 1].probability = p;
        total += p;
        spent += p * set->costs[j];
    }
    /* A budget that was searched for is no limit, and can give way to a trace of idling. */
    double used = task->budget == 0 && spent < total * (1 + 1e-4) ? total : fmax(total, spent);
    for (int j = 0; j < set->count; j++)
        set->candidates[j + 1].probability /= used;
    set->candidates[0] = (mixing_candidate){used > 0 ? 1 - total / used : 1, task->idle_cost};
    return task_mixture(task, STRATEGY_LMS, set->candidates, set->count + 1, &master->mix);
}

bool master_solve_active(master_problem *master, double allowance, double tolerance) {
    active_set *set = calloc(1, sizeof *set);
    if (!set)
        return false;
    master->allowance = allowance;
    gather(master, set);
    sdp_problem problem = {.order = master->task->nodes,
                           .count = set->count,
                           .terms = set->terms,
                           .lift = 2,
                           .row_count = 2,
                           .rows = {set->ones, set->costs},
                           .tolerance = tolerance,
                           .watch = master->task->watch};
    sdp_answer answer = {.x = set->probabilities, .dual = master->dual};
    bool solved = sdp_solve(&problem, &answer);
    if (solved) {
        master->gap = answer.gap;
        master->flops_left -= answer.flops;
        adopt_dual(master, set, &answer);
        solved = adopt_probabilities(master, set, fmin(tolerance, 1e-4) * answer.gap);
    }
    free(set);
    return solved;
}

typedef struct {
    double profit;
    int position;
} applicant;

static int more_profitable_first(const void *left, const void *right) {
    const applicant *a = left;
    const applicant *b = right;
    if (a->profit != b->profit)
        return a->profit > b->profit ? -1 : 1;
    return a->position - b->position;
}

/* Of an entry's probability and its shortfall in profit, the optimum makes one zero. An entry that
 * keeps coming back stays, so the revisions cannot cycle. */
static bool should_drop(const master_problem *master, const pool_entry *entry) {
    return entry->times_dropped < MAX_DROPS &&
           entry->candidate.probability <
               0.1 * master->busy * (master->active_profit - entry->profit);
}

/* Loosens the bound so that it holds for this candidate too. */
static void cover(master_problem *master, double profit, const mixing_candidate *candidate) {
    if (profit <= 0)
        return;
    double cost = candidate->cost - master->task->idle_cost;
    master->pool_profit = fmax(master->pool_profit, profit);
    master->pool_yield = fmax(master->pool_yield, master->pool_price + profit / cost);
}

bool master_revise(master_problem *master) {
    candidate_pool *pool = &master->pool;
    applicant *applicants = calloc(pool->count, sizeof *applicants);
    if (!applicants)
        return false;
    int waiting = 0;
    int active = 0;
    master->pool_profit = 0;
    master->pool_yield = master->pool_price = master->price;
    dense_copy(master->task->nodes, master->pool_dual, master->dual);
    for (int j = 0; j < pool->count; j++) {
        pool_entry *entry = &pool->entries[j];
        entry->profit = profit_of(master, entry);
        cover(master, entry->profit, &entry->candidate);
        if (!entry->active && entry->profit > master->active_profit)
            applicants[waiting++] = (applicant){entry->profit, j};
        if (entry->active && should_drop(master, entry)) {
            entry->active = false;
            entry->times_dropped++;
        }
        active += entry->active;
    }
    qsort(applicants, waiting, sizeof *applicants, more_profitable_first);
    for (int i = 0; i < waiting && i < LEAST_ADMITTED + active / 3 && active + i < MAX_ACTIVE; i++)
        pool->entries[applicants[i].position].active = true;
    /* The solver needs a variable even when idling is best. */
    pool->entries[0].active |= active == 0;
    free(applicants);
    master->mix.rho_bound = fmax(0, 1 - master_gap_bound(master, master->allowance));
    return true;
}

bool master_solve(master_problem *master, double allowance, double tolerance) {
    for (int j = 0; j < master->pool.count; j++)
        master->pool.entries[j].times_dropped = 0;
    /* While the active set is wrong, a rough solve is cheaper and its central dual prices better.
     */
    double accuracy = fmax(LOOSE_TOLERANCE, tolerance / 2);
    for (int i = 0; i < MAX_REVISIONS; i++) {
        if (!master_solve_active(master, allowance, accuracy) || !master_revise(master))
            return false;
        double excess = (master_gap_bound(master, allowance) - master->gap) / fabs(master->gap);
        bool complete = master->pool_profit <= master->active_profit;
        if (master->flops_left <= 0 || excess <= tolerance ||
            (complete && accuracy <= tolerance / 2))
            break;
        accuracy = fmax(tolerance / 2, fmin(accuracy, excess / (complete ? 1000 : 30)));
    }
    return true;
}

void master_certify(master_problem *master, mixture *mix) {
    design_task *task = master->task;
    for (int j = 0; j < mix->candidate_count; j++) {
        const mixing_candidate *candidate = &mix->candidates[j];
        double profit = pool_profit_of(task, candidate, master->pool_dual, master->pool_price);
        cover(master, profit, candidate);
    }
    mix->rho_bound = fmax(0, 1 - master_gap_bound(master, mix->budget * task_cost_range(task)));
}

/* Each solve's dual bounds the gap at every budget by a line, so it bounds the objective too. */
typedef struct {
    double allowance[BUDGET_GRID];
    double gap_bound[BUDGET_GRID];
} budget_envelope;

static void open_envelope(const master_problem *master, budget_envelope *envelope) {
    double cheapest = INFINITY;
    double dearest = 0;
    for (int j = 0; j < master->pool.count; j++) {
        cheapest = fmin(cheapest, added_cost(master, &master->pool.entries[j]));
        dearest = fmax(dearest, added_cost(master, &master->pool.entries[j]));
    }
    for (int i = 0; i < BUDGET_GRID; i++) {
        envelope->allowance[i] = dearest * pow(cheapest / dearest, i / (BUDGET_GRID - 1.0));
        envelope->gap_bound[i] = 1;
    }
}

/* Adds the latest line. Returns the most promising budget, and its bound on the objective. */
static double tighten(const master_problem *master, budget_envelope *envelope, double *least) {
    double promising = envelope->allowance[0];
    *least = INFINITY;
    for (int i = 0; i < BUDGET_GRID; i++) {
        double allowance = envelope->allowance[i];
        envelope->gap_bound[i] = fmin(envelope->gap_bound[i], master_gap_bound(master, allowance));
        double objective =
            (master->task->idle_cost + allowance) * mixing_rounds(1 - envelope->gap_bound[i]);
        if (objective < *least) {
            *least = objective;
            promising = allowance;
        }
    }
    return promising;
}

/* Kelley's cutting planes over the budget. Returns the best one as a cost, or 0 without memory. */
static double search_allowance(master_problem *master) {
    budget_envelope envelope;
    open_envelope(master, &envelope);
    double allowance = envelope.allowance[BUDGET_GRID / 4];
    double best = allowance;
    double attained = INFINITY;
    double least = 0;
    for (int i = 0; i < MAX_BUDGETS && attained > least * (1 + 3 * SEARCH_TOLERANCE); i++) {
        if (!master_solve(master, allowance, SEARCH_TOLERANCE))
            return 0;
        if (mixture_objective(&master->mix) < attained) {
            attained = mixture_objective(&master->mix);
            best = allowance;
        }
        double next = tighten(master, &envelope, &least);
        if (next == allowance || master->flops_left <= 0)
            break;
        allowance = next;
    }
    return best;
}

bool master_search(master_problem *master, mixture *best) {
    design_task *task = master->task;
    double allowance =
        task->budget > 0 ? task->budget * task_cost_range(task) : search_allowance(master);
    if (allowance == 0 || !master_solve(master, allowance, FINAL_TOLERANCE))
        return false;
    task_keep_better(task, best, &master->mix);
    return true;
}
