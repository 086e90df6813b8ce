/* For a rule that wanders: keeps its best weights and its best bound, says when the next proof is
 * due, and when the tolerance is out of reach. */
#ifndef PASSEL_ENGINE_BEST_H
#define PASSEL_ENGINE_BEST_H

#include "solvers/certificate.h"

typedef struct {
    problem *task;
    double *weights;
    certificate proof;
    int64_t due;         /* the epoch of the next proof */
    int64_t next_review; /* doubles each time */
    double gap_at_review;
} best_so_far;

/* Starts from weights of 0 and the best intercept for them. Check `memory->failed` afterwards. */
best_so_far best_start(problem *task, arena *memory);
/* Takes the proof of the problem's weights after `epochs`, and returns that of the best ones. */
certificate best_offer(best_so_far *best, certificate proof, int64_t epochs);
/* After a proof: whether the gap falls too slowly to reach the tolerance in a few thousand epochs.
 */
bool best_is_hopeless(best_so_far *best, int64_t epochs);
/* Puts the best weights in the problem. */
void best_restore(const best_so_far *best);

#endif
