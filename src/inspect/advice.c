/* Which of the SGD methods the data's conflicts leave room for. */
#include "inspect/inspect.h"

#include "numa/layout.h"

#include <stdio.h>

/* Below this many rows for each worker, a batch does not pay for its barrier. */
enum { LEAST_ROWS_PER_WORKER = 16 };

/* The largest batch that its workers can share evenly, with most of its nonzeros not hot. */
static const passel_batch *divisible_batch(const passel_inspection *found, int workers,
                                           bool hot_left_out) {
    for (int i = found->batch_count - 1; i >= 0; i--) {
        const passel_batch *batch = &found->batches[i];
        double largest = hot_left_out ? batch->without_hot.largest : batch->with_hot.largest;
        if (batch->rows >= LEAST_ROWS_PER_WORKER * workers && largest * workers <= batch->rows &&
            (!hot_left_out || 2 * batch->hot_nonzeros <= found->shape.nonzeros))
            return batch;
    }
    return NULL;
}

#define ADVISE(found, method, ...)                                                                 \
    ((found)->sgd_method = (method),                                                               \
     (void)snprintf((found)->reason, sizeof(found)->reason, __VA_ARGS__))

void inspect_advise(const passel_layout *layout, passel_inspection *found) {
    int domains = layout_working_domains(layout);
    int sharers = (layout->worker_count + domains - 1) / domains;
    bool numa = domains > 1;
    double collisions = found->sparsity.shared_features * (sharers - 1);
    const passel_batch *whole = divisible_batch(found, sharers, false);
    const passel_batch *cold = divisible_batch(found, sharers, true);
    if (sharers == 1)
        ADVISE(found, numa ? "lms" : "sgd", "%s, so no two share a model and nothing conflicts.",
               numa ? "Each domain has one worker" : "There is one worker");
    else if (whole)
        ADVISE(found, numa ? "cyclades++" : "cyclades",
               "The largest component in a batch of %d rows has %.0f, so %d workers can share "
               "a model with no conflict at all.",
               whole->rows, whole->with_hot.largest, sharers);
    else if (collisions <= 1)
        ADVISE(found, numa ? "hogwild++" : "hogwild",
               "Batches do not split evenly, but with %d workers on a model an update meets "
               "another's on only %.2g features, so locks are not needed.",
               sharers, collisions);
    else if (cold)
        ADVISE(found, numa ? "cyclades++" : "cyclades",
               "With %d workers on a model an update meets another's on %.3g features, but "
               "without %d hot ones the largest component in a batch of %d rows has %.0f.",
               sharers, collisions, cold->hot_features, cold->rows, cold->without_hot.largest);
    else
        ADVISE(found, "lms",
               "With %d workers on a model an update meets another's on %.3g features, and "
               "batches split only if most nonzeros are left out, so workers need replicas of "
               "their own.",
               sharers, collisions);
}
