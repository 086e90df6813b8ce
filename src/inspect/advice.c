/* Which of the SGD methods the data's conflicts leave room for. */
#include "inspect/inspect.h"

#include "base/numbers.h"

#include <stdio.h>

/* Below this many rows for each worker, a batch does not pay for its barrier. */
enum { LEAST_ROWS_PER_WORKER = 16 };

/* The smallest batch that its workers can share evenly, with most of its nonzeros not hot. */
static const passel_batch *divisible_batch(const passel_inspection *found, int workers,
                                           bool hot_left_out) {
    for (int i = 0; i < found->batch_count; i++) {
        const passel_batch *batch = &found->batches[i];
        double largest = hot_left_out ? batch->without_hot.largest : batch->with_hot.largest;
        if (batch->rows >= LEAST_ROWS_PER_WORKER * workers && largest * workers <= batch->rows &&
            (!hot_left_out || 2 * batch->hot_nonzeros <= found->shape.nonzeros))
            return batch;
    }
    return NULL;
}

#define EXPLAIN(advice, ...) snprintf((advice)->reason, sizeof(advice)->reason, __VA_ARGS__)

/* The intercept joins every row, so even data without hot features needs the hot schedule. */
static passel_advice in_batches(const passel_batch *batch, bool numa) {
    return (passel_advice){numa ? "cyclades++" : "cyclades-hot", numa ? "cyclades-hot" : NULL,
                           batch->rows};
}

void inspect_advise(const passel_layout *layout, passel_inspection *found) {
    int sharers = 1;
    for (int i = 0; i < layout->domain_count; i++)
        sharers = (int)max_of(sharers, layout->domains[i].worker_count);
    bool numa = sharers < layout->worker_count;
    double collisions = found->sparsity.shared_features * (sharers - 1);
    const passel_batch *whole = divisible_batch(found, sharers, false);
    const passel_batch *cold = divisible_batch(found, sharers, true);
    passel_advice *advice = &found->advice;
    if (sharers == 1) {
        advice->method = numa ? "lms" : "sgd";
        EXPLAIN(advice, "%s, so no two share a model and nothing conflicts.",
                numa ? "Each domain has one worker" : "There is one worker");
    } else if (whole) {
        *advice = in_batches(whole, numa);
        EXPLAIN(advice,
                "The largest component in a batch of %d rows has %.0f, so %d workers can share a "
                "model without conflicts. With --no-intercept the schedule cyclades can too.",
                whole->rows, whole->with_hot.largest, sharers);
    } else if (collisions <= 1) {
        advice->method = numa ? "hogwild++" : "hogwild";
        EXPLAIN(advice,
                "No batch is both large and divisible, but with %d workers on a model an update "
                "meets the others' on only %.2g features, so they need no locks.",
                sharers, collisions);
    } else if (cold) {
        *advice = in_batches(cold, numa);
        EXPLAIN(advice,
                "With %d workers on a model an update meets the others' on %.3g features, but "
                "without %d hot ones the largest component in a batch of %d rows has %.0f.",
                sharers, collisions, cold->hot_features, cold->rows, cold->without_hot.largest);
    } else {
        advice->method = "lms";
        EXPLAIN(advice,
                "With %d workers on a model an update meets the others' on %.3g features, and no "
                "large batch divides with most of its nonzeros, so each needs its own replica.",
                sharers, collisions);
    }
}
