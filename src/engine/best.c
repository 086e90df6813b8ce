#include "engine/best.h"

#include "solvers/logistic.h"

#include <float.h>
#include <string.h>

enum { FIRST_REVIEW = 64, MOST_EPOCHS = 4096 };

best_so_far best_start(problem *task, arena *memory) {
    double base = problem_base_intercept(task), positives = (double)task->positives;
    double negatives = (double)task->rows->count - positives;
    double objective = task->c * (positives * logistic_loss(logistic_at(base)) +
                                  negatives * logistic_loss(logistic_at(-base)));
    best_so_far best = {.task = task,
                        .weights = ARENA_ARRAY(memory, double, task->rows->column_count + 1),
                        .proof = {objective, objective},
                        .due = 1,
                        .next_review = FIRST_REVIEW};
    if (best.weights)
        best.weights[task->rows->column_count] = base;
    return best;
}

typedef struct {
    double *to;
    const double *from;
} copying;

static tally copy_part(void *context, span part) {
    const copying *job = context;
    memcpy(job->to + part.begin, job->from + part.begin, span_size(part) * sizeof *job->to);
    return (tally){0};
}

/* Rounded down. A proof's own allowance does not cover the subtraction. */
static double lower_bound(certificate proof) {
    return fmax(0, proof.objective - proof.excess - 4 * DBL_EPSILON * proof.objective);
}

certificate best_offer(best_so_far *best, certificate proof, int64_t epochs) {
    double bound = fmax(lower_bound(best->proof), lower_bound(proof));
    if (proof.objective < best->proof.objective) {
        best->proof.objective = proof.objective;
        for_weights(best->task, copy_part, &(copying){best->weights, best->task->weights});
    }
    double objective = best->proof.objective;
    best->proof.excess = fmin(objective, objective - bound + 64 * DBL_EPSILON * objective);
    /* The gap seldom falls faster than the cube of the epochs. */
    double growth = cbrt(certificate_gap(best->proof) / best->task->tolerance);
    double wait = (double)epochs * fmin(1, fmax(growth - 1, 1.0 / 16));
    best->due = min_of(epochs + 1 + (int64_t)wait,
                       best->next_review * (epochs < best->next_review ? 1 : 2));
    return best->proof;
}

bool best_is_hopeless(best_so_far *best, int64_t epochs) {
    if (epochs < best->next_review)
        return false;
    double gap = certificate_gap(best->proof), before = best->gap_at_review;
    best->gap_at_review = gap;
    best->next_review *= 2;
    /* Each doubling of the epochs that is left should gain what the last one did. */
    double doublings = log2((double)MOST_EPOCHS / (double)epochs);
    return before > 0 && gap * pow(gap / before, doublings) > best->task->tolerance;
}

void best_restore(const best_so_far *best) {
    for_weights(best->task, copy_part, &(copying){best->task->weights, best->weights});
}
