/* Dual coordinate ascent on replicas: deal the rows, update, merge, move the momentum's centre.
 *
 * The intercept has no penalty to tie it to the duals, so it gets a proximal term of its own:
 * b = centre + softness * C * sum(a y). As the centre follows b, sum(a y) goes to 0. */
#include "base/error.h"
#include "base/tune.h"
#include "engine/deal.h"
#include "engine/replicas.h"
#include "engine/rule.h"
#include "solvers/dual_ascent.h"
#include "solvers/momentum.h"
#include "solvers/sample.h"

#include <math.h>

typedef struct {
    rule_setting setting;
    dealer deal;
    replica_set replicas;
    ascent_epoch ascent;
    int64_t epochs;

    momentum_step momentum;
    float *settled, *centre;
    const float *merged; /* the weights as of the last merge, before momentum moved them on */
    bool uphill;

    double imbalance; /* sum(a y) */
    double softness, intercept_centre, merged_intercept;

    double gap_at_repair;
    stall_watch watch;
    arena memory;
} dual_run;

static tally reset_logits(void *context, span part) {
    const dual_run *run = context;
    for (int64_t i = part.begin; i < part.end; i++)
        run->ascent.logit[i] = ASCENT_FIRST_LOGIT;
    return (tally){0};
}

/* Soft enough to add little to a row's stiffness, yet far softer than the loss is in b. */
static double intercept_softness(const dual_run *run, double strength, double curvature) {
    const problem *task = run->setting.task;
    if (!task->intercept)
        return 0;
    double floor = TUNE("IF", 20) / (task->c * fmax(curvature, 1));
    return fmax(TUNE("IB", 0.1) * run->setting.squared_norm / strength, floor);
}

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    dual_run *run = state;
    problem *task = setting->task;
    const plan *seating = setting->seating;
    run->setting = *setting;
    deal_start(&run->deal, task, seating, &run->memory);
    replicas_start(&run->replicas, task, seating, &run->memory);
    run->settled = ARENA_ARRAY(&run->memory, float, task->rows->column_count);
    run->centre = ARENA_ARRAY(&run->memory, float, task->rows->column_count);
    run->ascent = (ascent_epoch){.task = task,
                                 .logit = ARENA_ARRAY(&run->memory, float, task->rows->count),
                                 .norm_cap = 30 * setting->squared_norm,
                                 .dot = seating->lock_free ? dot_shared : task->kernels->dot_float,
                                 .add = seating->lock_free ? add_shared : task->kernels->add_float};
    if (run->memory.failed)
        return FAIL_NO_MEMORY(error);
    for_rows(task, reset_logits, run);
    const double first_curvature = TUNE("A0", 0.15);
    run->momentum.next_strength = momentum_strength(task->c * seating->replica_count *
                                                    first_curvature * setting->squared_norm);
    run->softness = intercept_softness(run, run->momentum.next_strength,
                                       first_curvature * (double)task->rows->count);
    run->intercept_centre = run->merged_intercept = problem_base_intercept(task);
    run->gap_at_repair = 1;
    return PASSEL_OK;
}

static void play_hands(void *context, int worker) {
    const dual_run *run = context;
    float *view = run->replicas.view[run->setting.seating->posts[worker].replica];
    tally found = {0};
    for (hand dealt = {0}; deal_next(&run->deal, worker, &dealt);)
        dual_ascend(&run->ascent, view, dealt.blocks, dealt.count, &found);
    run->setting.task->tallies[worker] = found;
}

static tally update_rows(dual_run *run) {
    problem *task = run->setting.task;
    const plan *seating = run->setting.seating;
    int intercepts = seating->lock_free ? seating->worker_count : seating->replica_count;
    run->momentum.strength = run->momentum.next_strength;
    run->ascent.reach = task->c * seating->replica_count / run->momentum.strength;
    run->ascent.intercept_reach = task->c * intercepts * run->softness;
    run->ascent.intercept = run->intercept_centre + run->softness * task->c * run->imbalance;
    deal_shuffle(&run->deal, run->epochs++);
    team_run(task->workers, play_hands, run);
    tally found = problem_total(task);
    task->norms_known = true;
    task->visits += found.sum[ASCENT_VISITS];
    run->imbalance += found.sum[ASCENT_IMBALANCE];
    return found;
}

static void choose_momentum(dual_run *run, const tally *rows) {
    momentum_step *step = &run->momentum;
    double stiffness = run->setting.task->c * run->setting.seating->replica_count *
                       rows->sum[ASCENT_STIFFNESS] / fmax(rows->sum[ASCENT_CURVATURE], 1e-200);
    step->next_strength = momentum_strength(stiffness);
    bool has_history = step->strength > 1 && !run->uphill;
    step->inertia = has_history ? momentum_inertia(step->next_strength) : 0;
}

static void move_weights(void *context, span features, float *weights, tally *found) {
    const dual_run *run = context;
    momentum_apply(run->momentum, span_size(features), weights, run->settled + features.begin,
                   run->centre + features.begin, found);
}

static void move_intercept(dual_run *run, double curvature) {
    double intercept =
        run->intercept_centre + run->softness * run->setting.task->c * run->imbalance;
    run->intercept_centre = intercept + run->momentum.inertia * (intercept - run->merged_intercept);
    run->merged_intercept = intercept;
    run->softness = intercept_softness(run, run->momentum.next_strength, curvature);
}

static double estimate_gap(dual_run *run, const tally *weights, double *objective) {
    problem *task = run->setting.task;
    sampled_gap rows = sample_gap(task, run->merged, run->merged_intercept, run->epochs);
    /* Balancing the classes moves u by the imbalance times the mean row, which is a short one. */
    double imbalance = task->intercept ? task->c * run->imbalance : 0;
    double shift = TUNE("SH", 0.05) * imbalance * imbalance * run->setting.squared_norm;
    *objective = rows.loss + weights->sum[MOMENTUM_SQUARES] / 2;
    TRACE("dual %ld rho %.3g rows %.2e lag %.2e shift %.2e b %.4f %s", run->epochs,
          run->momentum.strength, rows.row_gaps / *objective,
          weights->sum[MOMENTUM_LAG] / 2 / *objective, shift / 2 / *objective,
          run->merged_intercept, run->uphill ? "UP" : "");
    return (rows.row_gaps + (weights->sum[MOMENTUM_LAG] + shift) / 2) / *objective;
}

static void rebuild_weights(void *context, span features, float *weights, tally *found) {
    (void)found;
    const dual_run *run = context;
    double strength = run->momentum.next_strength, c = run->setting.task->c;
    for (int64_t j = features.begin; j < features.end; j++) {
        double pull = strength > 1 ? (strength - 1) * run->centre[j] : 0;
        weights[j - features.begin] = (float)((c * run->setting.sweep->total[j] + pull) / strength);
    }
}

/* Rounding and lost updates make the views drift from the duals: sum them afresh. */
static void repair(void *state) {
    dual_run *run = state;
    problem *task = run->setting.task;
    sweep_run(run->setting.sweep, (sweep_job){.weight = task->dual});
    run->imbalance = run->setting.sweep->total[task->rows->column_count];
    replicas_all_reduce(&run->replicas, rebuild_weights, run);
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    (void)error;
    dual_run *run = state;
    const problem *task = run->setting.task;
    tally rows = update_rows(run);
    choose_momentum(run, &rows);
    tally weights = replicas_all_reduce(&run->replicas, move_weights, run);
    move_intercept(run, rows.sum[ASCENT_CURVATURE]);
    run->merged = momentum_is_on(run->momentum) ? run->settled : run->replicas.view[0];
    run->uphill = weights.sum[MOMENTUM_UPHILL] > 0 && TUNE("RS", 1) > 0;
    double objective = 0;
    outcome->gap = estimate_gap(run, &weights, &objective);
    TRACE(" online %.2e\n", task->c * rows.sum[ASCENT_GAPS] / objective);
    run->ascent.negligible_gap =
        TUNE("SKIP", 0.02) * fmin(rows.sum[ASCENT_GAPS], 10 * outcome->gap * objective / task->c) /
        (double)task->rows->count;
    if (run->setting.seating->lock_free && outcome->gap < run->gap_at_repair / 30) {
        repair(run);
        run->gap_at_repair = outcome->gap;
    }
    double patience = 30 + 6 * sqrt(fmin(run->momentum.strength, 1e4));
    outcome->stalled = !isfinite(outcome->gap) ||
                       (double)stall_wait(&run->watch, outcome->gap + 1e-15, 0.5) > patience;
    return PASSEL_OK;
}

static tally widen_weights(void *context, span part) {
    const dual_run *run = context;
    double *weights = run->setting.task->weights;
    for (int64_t j = part.begin; j < part.end; j++)
        weights[j] = run->merged[j];
    return (tally){0};
}

static tally clear_shifts(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++)
        task->dual_shift[i] = 0;
    return (tally){0};
}

static void offer(void *state) {
    dual_run *run = state;
    problem *task = run->setting.task;
    for_features(task, widen_weights, run);
    task->weights[task->rows->column_count] = run->merged_intercept;
    for_rows(task, clear_shifts, task);
}

static void stop(void *state) {
    dual_run *run = state;
    arena_release(&run->memory);
}

const rule RULE_DUAL = {"dual", true, sizeof(dual_run), start, epoch, offer, repair, stop};
