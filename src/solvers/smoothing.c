#include "solvers/smoothing.h"

/* In margins, the width of the rounded kink. A narrower one needs fewer moves of the centres, and
 * harder solves between them. */
#define FIRST_SOFTNESS 1.0
#define LEAST_SOFTNESS 1e-6
#define NARROWING 0.4

/* Tying a dual to its centre is the same as moving the row's target. */
static tally move_centres(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++)
        task->smooth_target[i] =
            task->losses.shape.target +
            task->smooth.shape.softness *
                row_plain_dual(&task->losses, i, task->dual[i] + task->dual_shift[i]);
    return (tally){0};
}

void smoothing_start(problem *task) {
    if (task->loss != LOSS_HINGE)
        return;
    task->smooth.shape.softness = FIRST_SOFTNESS;
    task->smooth.target = task->smooth_target;
    problem_clear_shifts(task);
    for_rows(task, move_centres, task);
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
    if (row_gaps + feature_gap < true_gaps) {
        task->smooth.shape.softness = fmax(LEAST_SOFTNESS, NARROWING * task->smooth.shape.softness);
        for_rows(task, move_centres, task);
        *objective = problem_loss(task, &task->smooth) + penalty;
    }
    return (true_gaps + feature_gap) / (problem_loss(task, &task->losses) + penalty);
}
