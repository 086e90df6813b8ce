#include "engine/steering.h"

#include "solvers/dual_ascent.h"

#include <math.h>

/* Makes the intercept move as easily as the weights do along the mean row. Where the rows are
 * centred or C is small, it must still be far softer than the loss is in b. */
static double intercept_softness(const steering *helm, double curvature) {
    const problem *task = helm->setting->task;
    if (!task->intercept)
        return 0;
    return fmax(0.7 * helm->setting->scale.mean_squared_norm / helm->momentum.step.next_strength,
                20 / (task->c * fmax(curvature, task->total_weight / (double)task->all_rows)));
}

steering steering_start(const rule_setting *setting, int movers) {
    const problem *task = setting->task;
    double curvature = problem_typical_curvature(task);
    steering helm = {.setting = setting, .movers = movers, .drift = INFINITY};
    helm.momentum = momentum_start(task->c * movers * curvature * setting->scale.squared_norm,
                                   movers, task->loss == LOSS_HINGE);
    helm.softness = intercept_softness(&helm, curvature * (double)task->all_rows);
    helm.intercept_centre = helm.merged_intercept = task->base_intercept;
    return helm;
}

static double intercept_offset(const steering *helm) {
    return helm->softness * helm->setting->task->c * helm->imbalance;
}

void steering_resume(steering *helm, double intercept) {
    helm->merged_intercept = intercept;
    helm->intercept_centre = intercept - intercept_offset(helm);
}

void steering_keep(steering *helm, ledger *notes) {
    steering kept = *helm;
    kept.setting = NULL;
    LEDGER_ITEM(notes, kept);
    kept.setting = helm->setting;
    *helm = kept;
}

double steering_intercept(const steering *helm) {
    return helm->intercept_centre + intercept_offset(helm);
}

void steering_plan(steering *helm, const tally *rows) {
    helm->epochs++;
    momentum_plan(&helm->momentum, helm->setting->task->c * helm->movers *
                                       rows->sum[ASCENT_STIFFNESS] /
                                       fmax(rows->sum[ASCENT_GAPS], 1e-200));
}

static void move_intercept(steering *helm, double curvature) {
    double intercept = steering_intercept(helm);
    helm->intercept_centre =
        intercept + helm->momentum.step.inertia * (intercept - helm->merged_intercept);
    helm->merged_intercept = intercept;
    helm->softness = intercept_softness(helm, curvature);
}

static double estimate_gap(steering *helm, const tally *rows, const tally *weights) {
    const problem *task = helm->setting->task;
    /* Each row's gap was seen before its update, so go on at the last epoch's rate. */
    double seen = rows->sum[ASCENT_GAPS], fall = fmin(1, seen / helm->gaps_seen);
    /* The first epoch's gaps are those of duals at 0, and the fall from them is no rate. */
    double rate = helm->epochs == 2 ? fmax(fall, 0.07) : fall;
    double row_gaps = task->c * seen * fmin(1, 1.5 * rate), lag = weights->sum[MOMENTUM_LAG] / 2;
    helm->gaps_seen = seen;
    helm->drift = helm->epochs > 1 && seen > 0 ? rows->sum[ASCENT_DRIFT] / seen : INFINITY;
    helm->negligible_gap = helm->epochs > 1 ? 0.1 * fall * seen / (double)task->all_rows : 0;
    helm->negligible_dual = 2 * rows->sum[ASCENT_CURVATURE] / (double)task->all_rows;
    /* A resting row's gap stays as it is while the others' fall. */
    helm->longest_rest = fall > 0 ? fmin(4, 1.2 / -log(fmin(fall, 0.9))) : 0;
    momentum_observe(&helm->momentum, row_gaps, lag, weights->sum[MOMENTUM_UPHILL]);
    /* Balancing the classes moves u by the imbalance times the mean row. */
    double imbalance = task->intercept ? task->c * helm->imbalance : 0;
    double shift = imbalance * imbalance * helm->setting->scale.mean_squared_norm / 2;
    double objective = task->c * rows->sum[ASCENT_LOSS] + weights->sum[MOMENTUM_SQUARES] / 2;
    return (row_gaps + lag + shift) / objective;
}

epoch_outcome steering_review(steering *helm, const tally *rows, const tally *weights) {
    move_intercept(helm, rows->sum[ASCENT_CURVATURE]);
    double gap = estimate_gap(helm, rows, weights);
    /* The gap should halve in about the root of the strength. */
    int64_t period = 12 + (int64_t)(2 * sqrt(fmin(helm->momentum.step.strength, 1e4)));
    int64_t waited = stall_wait(&helm->watch, gap + 1e-15, 0.5);
    if (waited > 0 && waited % period == 0)
        momentum_back_off(&helm->momentum);
    /* Newton's method, which takes over, is slow at kinks too. */
    loss_kind loss = helm->setting->task->loss;
    int64_t patience =
        period * (loss == LOSS_HINGE ? 12 : (loss == LOSS_SQUARED_HINGE ? 6 : 3)) / 2;
    return (epoch_outcome){gap, !isfinite(gap) ||
                                    waited > patience * (helm->setting->last_resort ? 5 : 1)};
}

enum { NOTE_IMBALANCE, NOTE_CENTRE, NOTE_MERGED };

tally steering_note(const steering *helm) {
    return (tally){{helm->imbalance, helm->intercept_centre, helm->merged_intercept}};
}

void steering_read_note(steering *helm, const tally *note) {
    helm->imbalance = note->sum[NOTE_IMBALANCE];
    helm->intercept_centre = note->sum[NOTE_CENTRE];
    helm->merged_intercept = note->sum[NOTE_MERGED];
}

double steering_noted_intercept(const steering *helm, const tally *note) {
    steering own = *helm;
    steering_read_note(&own, note);
    return steering_intercept(&own);
}

void steering_note_rows(const steering *helm, const tally *rows, tally *note) {
    note->sum[NOTE_IMBALANCE] += helm->setting->seating->agent_count * rows->sum[ASCENT_IMBALANCE];
}

void steering_note_merge(const steering *helm, tally *note) {
    steering own = *helm;
    steering_read_note(&own, note);
    move_intercept(&own, 0);
    *note = steering_note(&own);
}
