#include "solvers/smoothing.h"

/* The least width of the rounded kink, in margins. */
#define LEAST_SOFTNESS 1e-6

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

static tally sum_duals(void *context, span part) {
    const problem *task = context;
    double duals = 0, squares = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        duals += fabs(task->dual[i]);
        squares += fabs(task->dual[i]) * row_plain_dual(&task->losses, i, task->dual[i]);
    }
    return (tally){{duals, squares}};
}

void smoothing_start(problem *task) {
    if (task->loss != LOSS_HINGE)
        return;
    /* Where the classes nearly separate the duals are tiny, and a margin should move them by as
     * much. */
    tally duals = for_rows(task, sum_duals, task);
    task->smooth.shape.softness = duals.sum[1] > 0 ? fmax(1, 0.5 * duals.sum[0] / duals.sum[1]) : 1;
    task->steps_at_centre = 0;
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
    task->steps_at_centre++;
    if (row_gaps + feature_gap < 0.6 * true_gaps) {
        /* A narrower kink needs fewer moves of the centres, and more steps between them. */
        if (task->steps_at_centre == 1)
            task->smooth.shape.softness = fmax(LEAST_SOFTNESS, task->smooth.shape.softness / 2);
        task->steps_at_centre = 0;

        for_rows(task, move_centres, task);
        *objective = problem_loss(task, &task->smooth) + penalty;
    }
    return (true_gaps + feature_gap) / (problem_loss(task, &task->losses) + penalty);
}
