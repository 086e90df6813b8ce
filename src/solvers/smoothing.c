#include "solvers/smoothing.h"

/* In margins, the least width of the rounded kink for a typical dual. */
#define LEAST_WIDTH 1e-3

static double plain_dual(const problem *task, int64_t i) {
    return row_plain_dual(&task->losses, i, task->dual[i] + task->dual_shift[i]);
}

/* Tying a dual to its centre is the same as moving the row's target. The target is a little beyond
 * the kink too: that costs a fraction of the tolerance, and falling short can cost far more. */
static tally move_centres(void *context, span part) {
    const problem *task = context;
    double target = task->losses.shape.target + 0.1 * fmin(task->tolerance, 1e-2);
    for (int64_t i = part.begin; i < part.end; i++)
        task->smooth_target[i] = target + task->smooth.shape.softness * plain_dual(task, i);
    return (tally){0};
}

static tally sum_duals(void *context, span part) {
    const problem *task = context;
    double duals = 0, squares = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        double dual = plain_dual(task, i), weight = row_weight(&task->losses, i);
        duals += weight * dual;
        squares += weight * dual * dual;
    }
    return (tally){{duals, squares}};
}

/* Where the classes nearly separate the duals are tiny, and the softness is large to match. */
static void recentre(problem *task, double softness, double least_width) {
    tally duals = for_rows(task, sum_duals, task);
    task->smooth.shape.softness =
        duals.sum[1] > 0 ? fmax(softness, least_width * duals.sum[0] / duals.sum[1]) : softness;
    task->steps_at_centre = 0;
    for_rows(task, move_centres, task);
}

void smoothing_start(problem *task) {
    if (task->loss != LOSS_HINGE)
        return;
    task->smooth.target = task->smooth_target;
    problem_clear_shifts(task);
    recentre(task, 1, 0.5);
}

static tally sum_true_gaps(void *context, span part) {
    const problem *task = context;
    double gaps = 0;
    for (int64_t i = part.begin; i < part.end; i++)
        gaps += row_gap(&task->losses, i, task->product[i], task->dual[i] + task->dual_shift[i]);
    return (tally){{gaps}};
}

double smoothing_review(problem *task, double row_gaps, double feature_gap, double *objective) {
    if (task->loss != LOSS_HINGE)
        return (row_gaps + feature_gap) / *objective;
    double true_gaps = task->c * for_rows(task, sum_true_gaps, task).sum[0];
    double penalty = problem_penalty(task);
    task->steps_at_centre++;
    if (row_gaps + feature_gap < 0.6 * true_gaps) {
        /* A narrower kink needs fewer moves of the centres, and more steps between them. */
        recentre(task, task->smooth.shape.softness / (task->steps_at_centre == 1 ? 2 : 1),
                 LEAST_WIDTH);
        *objective = problem_loss(task, &task->smooth) + penalty;
    }
    return (true_gaps + feature_gap) / (problem_loss(task, &task->losses) + penalty);
}
