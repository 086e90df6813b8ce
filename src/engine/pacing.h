/* When a certificate is worth its pass, and when a rule that wanders is not worth going on with. */
#ifndef PASSEL_ENGINE_PACING_H
#define PASSEL_ENGINE_PACING_H

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    double tolerance;
    bool wanders;   /* the rule foretells no gap, so its proofs come by the count of epochs */
    double caution; /* how far the last certificate was above its estimate */
    int64_t due;
    int64_t next_review; /* doubles each time */
    double gap_at_review;
} pacing;

pacing pacing_start(double tolerance, bool wanders);
/* For the next rule. The reviews of one that wanders go on from where they were. */
void pacing_restart(pacing *pace, bool wanders);
bool pacing_is_due(const pacing *pace, int64_t epochs, double estimate);
/* After a proof. Returns whether one that was due came out far worse than foretold. */
bool pacing_observe(pacing *pace, int64_t epochs, double estimate, double gap);
/* After a proof: whether a wandering gap is out of the tolerance's reach for thousands of epochs.
 */
bool pacing_is_hopeless(pacing *pace, int64_t epochs, double gap);

#endif
