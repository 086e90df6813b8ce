/* The duals that suit the margins sum to the weights only at the optimum. So they are scaled to
 * come nearest: by the ratio of the two Cs along a path, and nearly to 0 for weights from afar. */
#include "solvers/warm_duals.h"

/* Rows this near the hinge's kink may have any dual, and get a middling one. */
#define KINK_WIDTH 0.02

static tally suit_margins(void *context, span part) {
    const problem *task = context;
    row_losses losses = task->losses;
    if (task->loss == LOSS_HINGE) {
        losses.shape.softness = KINK_WIDTH;
        losses.shape.target += KINK_WIDTH / 2;
    }
    for (int64_t i = part.begin; i < part.end; i++)
        task->dual[i] = row_loss_at(&losses, i, task->product[i]).dual;
    return (tally){0};
}

static tally project(void *context, span part) {
    const sweeper *sweep = context;
    const double *total = sweep->total, *weights = sweep->task->weights;
    double along = 0, squares = 0;
#pragma omp simd reduction(+ : along, squares)
    for (int64_t j = part.begin; j < part.end; j++) {
        along += total[j] * weights[j];
        squares += total[j] * total[j];
    }
    return (tally){{along, squares}};
}

typedef struct {
    double *values, factor;
} scaling;

static tally scale_part(void *context, span part) {
    const scaling *job = context;
    for (int64_t k = part.begin; k < part.end; k++)
        job->values[k] *= job->factor;
    return (tally){0};
}

void warm_duals_suit(problem *task) {
    for_rows(task, suit_margins, task);
}

double warm_duals_scale(sweeper *sweep) {
    problem *task = sweep->task;
    tally found = for_features(task, project, sweep);
    double factor = clamped(found.sum[0] / (task->c * found.sum[1]), 0, 1);
    for_rows(task, scale_part, &(scaling){task->dual, factor});
    for_weights(task, scale_part, &(scaling){sweep->total, factor});
    return factor;
}
