#include "engine/best.h"

#include "base/error.h"

#include <float.h>
#include <string.h>

best_so_far best_start(problem *task) {
    return (best_so_far){
        .task = task, .objective = task->base_objective, .latest_objective = INFINITY};
}

static bool latest_is_best(const best_so_far *best) {
    return best->latest_objective <= best->objective;
}

certificate best_offer(best_so_far *best, certificate proof) {
    /* Rounded down. A proof's own allowance does not cover the subtraction. */
    best->bound = fmax(best->bound, proof.objective * (1 - 4 * DBL_EPSILON) - proof.excess);
    best->latest_objective = proof.objective;
    double objective = fmin(proof.objective, best->objective);
    double excess = fmin(objective, objective * (1 + 64 * DBL_EPSILON) - best->bound);
    return (certificate){objective, latest_is_best(best) ? fmin(excess, proof.excess) : excess};
}

typedef struct {
    double *to;
    const double *from; /* NULL for zeros */
} copying;

static tally copy_part(void *context, span part) {
    const copying *job = context;
    if (job->from)
        memcpy(job->to + part.begin, job->from + part.begin, span_size(part) * sizeof *job->to);
    else
        memset(job->to + part.begin, 0, span_size(part) * sizeof *job->to);
    return (tally){0};
}

passel_status best_keep(best_so_far *best, passel_error *error) {
    if (!(best->latest_objective < best->objective))
        return PASSEL_OK;
    if (!best->weights)
        best->weights = ARENA_ARRAY(&best->memory, double, best->task->rows->column_count + 1);
    if (!best->weights)
        return FAIL_NO_MEMORY(error);
    for_weights(best->task, copy_part, &(copying){best->weights, best->task->weights});
    best->objective = best->latest_objective;
    return PASSEL_OK;
}

void best_restore(best_so_far *best) {
    problem *task = best->task;
    if (latest_is_best(best))
        return;
    for_weights(task, copy_part, &(copying){task->weights, best->weights});
    if (!best->weights)
        task->weights[task->rows->column_count] = task->base_intercept;
    best->latest_objective = best->objective;
}
