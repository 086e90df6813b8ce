#include "design/baselines.h"

#include "design/cost.h"

#include <math.h>

enum { WEIGHT_STEPS = 50, PERIODIC_STEPS = 30, MATCHA_STEPS = 5 };
static const double BUDGET_RATIO = 1.5;
static const double LEAST_BUDGET = 1e-9;

typedef struct {
    double (*at)(double x, void *context);
    void *context;
} curve;

/* Golden-section search. */
static double minimise(curve f, double low, double high, int steps) {
    const double golden = (sqrt(5) - 1) / 2;
    double best = high - golden * (high - low);
    double least = f.at(best, f.context);
    for (int i = 0; i < steps; i++) {
        double far = best - low > high - best ? low : high;
        double trial = far + golden * (best - far);
        double value = f.at(trial, f.context);
        double worse = value < least ? best : trial;
        if (value < least) {
            best = trial;
            least = value;
        }
        *(worse < best ? &low : &high) = worse;
    }
    return best;
}

/* Lowers the budget from 1 until the objective has doubled, then refines around the best. */
static double search_budget(curve objective, int steps) {
    double best = 1;
    double least = objective.at(1, objective.context);
    double value = least;
    for (double budget = 1; value < 2 * least && budget > LEAST_BUDGET;) {
        budget /= BUDGET_RATIO;
        value = objective.at(budget, objective.context);
        if (value < least) {
            best = budget;
            least = value;
        }
    }
    double refined = minimise(objective, best / BUDGET_RATIO, fmin(1, best * BUDGET_RATIO), steps);
    return objective.at(refined, objective.context) < least ? refined : best;
}

static void set_weights(mixing_candidate *candidate, double weight) {
    for (int e = 0; e < candidate->link_count; e++)
        candidate->links[e].weight = weight;
}

bool design_vanilla(design_task *task, mixture *mix) {
    mixing_candidate all = task->everything;
    if (!task_own_links(task, &all))
        return false;
    spectrum values = laplacian_spectrum(task->nodes, &all, task->scratch);
    set_weights(&all, 2 / (values.second + values.largest));
    return task_mixture(task, STRATEGY_VANILLA, &all, 1, mix);
}

typedef struct {
    const design_task *task;
    double vanilla_rho;
} periodic_curve;

static double periodic_objective(double budget, void *context) {
    const periodic_curve *periodic = context;
    return (periodic->task->idle_cost + budget * task_cost_range(periodic->task)) *
           mixing_rounds(1 - budget + budget * periodic->vanilla_rho);
}

bool design_periodic(design_task *task, const mixture *vanilla, mixture *mix) {
    periodic_curve periodic = {task, vanilla->rho};
    double budget = task->budget > 0
                        ? task->budget
                        : search_budget((curve){periodic_objective, &periodic}, PERIODIC_STEPS);
    mixing_candidate both[] = {{1 - budget, task->idle_cost}, vanilla->candidates[0]};
    both[1].probability = budget;
    return task_mixture(task, STRATEGY_PERIODIC, both, 2, mix);
}

bool matcha_probabilities(design_task *task, const mixing_candidate *matchings, int count,
                          double budget, double tolerance, sdp_answer *answer) {
    int m = task->nodes;
    arena memory = {0};
    double *row = ARENA_ARRAY(&memory, double, count);
    mixing_link *links = ARENA_ARRAY(&memory, mixing_link, count);
    sparse_symmetric *terms = ARENA_ARRAY(&memory, sparse_symmetric, count);
    bool lone_links = true;
    for (int j = 0; j < count && !memory.failed; j++) {
        row[j] = (matchings[j].cost - task->idle_cost) / budget;
        links[j] = matchings[j].links[0];
        lone_links &= matchings[j].link_count == 1;
    }
    for (int j = 0; j < count && !memory.failed && !lone_links; j++) {
        dense_fill(m, task->scratch, 0, 0);
        laplacian_add(m, task->scratch, 1, &matchings[j]);
        sparse_from_dense(&memory, m, task->scratch, &terms[j]);
    }
    sdp_problem problem = {.order = m,
                           .count = count,
                           .links = lone_links ? links : NULL,
                           .terms = terms,
                           .lift = m + 1,
                           .row_count = 1,
                           .rows = {row},
                           .tolerance = tolerance,
                           .watch = task->watch};
    bool solved = !memory.failed && sdp_solve(&problem, answer);
    arena_release(&memory);
    return solved;
}

/* At weight w, E[W W] - J = I - J - 2 w mean + w^2 square. */
typedef struct {
    int m;
    double *mean, *square, *work;
} weight_curve;

static double rho_at_weight(double weight, void *context) {
    const weight_curve *moments = context;
    dense_fill(moments->m, moments->work, 1, -1.0 / moments->m);
    dense_add(moments->m, moments->work, -2 * weight, moments->mean);
    dense_add(moments->m, moments->work, weight * weight, moments->square);
    return dense_spectrum(moments->m, moments->work).largest;
}

double matcha_weight(design_task *task, const mixing_candidate *matchings, int count) {
    int m = task->nodes;
    weight_curve moments = {m, task->scratch, dense_at(m, task->scratch, 1),
                            dense_at(m, task->scratch, 2)};
    dense_fill(m, moments.mean, 0, 0);
    for (int j = 0; j < count; j++)
        laplacian_add(m, moments.mean, matchings[j].probability, &matchings[j]);
    dense_multiply(m, moments.square, moments.mean, moments.mean);
    for (int j = 0; j < count; j++) {
        double p = matchings[j].probability;
        laplacian_add(m, moments.square, 2 * p * (1 - p), &matchings[j]);
    }
    /* Beyond this weight the trace alone puts rho above 1. */
    double most = 2 * dense_trace(m, moments.mean) / dense_trace(m, moments.square);
    return minimise((curve){rho_at_weight, &moments}, 0, most, WEIGHT_STEPS);
}

typedef struct {
    design_task *task;
    int count;
    mixing_candidate *matchings;
    double *probabilities;
    double tolerance;
    mixture latest; /* its links change with the next budget */
    bool failed;
} matcha_curve;

/* MATCHA's own matchings under its own cost model; under the others each link is one. */
static bool split_links(matcha_curve *matcha) {
    design_task *task = matcha->task;
    const mixing_candidate *all = &task->everything;
    bool grouped = task->model == COST_MATCHINGS;
    matcha->count = grouped ? (int)all->cost : all->link_count;
    matcha->matchings = ARENA_ARRAY(&task->memory, mixing_candidate, matcha->count);
    matcha->probabilities = ARENA_ARRAY(&task->memory, double, matcha->count);
    for (int j = 0; j < matcha->count && !task->memory.failed; j++) {
        mixing_link links[PASSEL_MAX_DESIGN_NODES / 2] = {all->links[j]};
        int size = grouped ? 0 : 1;
        for (int e = 0; grouped && e < all->link_count; e++)
            if (all->links[e].matching == j)
                links[size++] = all->links[e];
        task_candidate(task, links, size, false, &matcha->matchings[j]);
    }
    return !task->memory.failed;
}

static double matcha_objective(double budget, void *context) {
    matcha_curve *matcha = context;
    design_task *task = matcha->task;
    for (int j = 0; j < matcha->count; j++)
        set_weights(&matcha->matchings[j], 1);
    sdp_answer answer = {.x = matcha->probabilities};
    matcha->failed |=
        !matcha_probabilities(task, matcha->matchings, matcha->count,
                              budget * task_cost_range(task), matcha->tolerance, &answer);
    if (matcha->failed)
        return INFINITY;
    for (int j = 0; j < matcha->count; j++)
        matcha->matchings[j].probability = answer.x[j] > 1e-7 * answer.gap ? answer.x[j] : 0;
    double weight = matcha_weight(task, matcha->matchings, matcha->count);
    for (int j = 0; j < matcha->count; j++)
        set_weights(&matcha->matchings[j], weight);
    matcha->failed |=
        !task_mixture(task, STRATEGY_MATCHA, matcha->matchings, matcha->count, &matcha->latest);
    return mixture_objective(&matcha->latest);
}

bool design_matcha(design_task *task, mixture *mix) {
    matcha_curve matcha = {.task = task, .tolerance = 1e-3};
    if (!split_links(&matcha))
        return false;
    double budget = task->budget > 0
                        ? task->budget
                        : search_budget((curve){matcha_objective, &matcha}, MATCHA_STEPS);
    matcha.tolerance = 1e-8;
    matcha_objective(budget, &matcha);
    *mix = matcha.latest;
    mix->budget = budget;
    return !matcha.failed;
}
