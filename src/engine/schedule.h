/* How the workers on one replica share it while they visit a round's rows. */
#ifndef PASSEL_ENGINE_SCHEDULE_H
#define PASSEL_ENGINE_SCHEDULE_H

#include "engine/replicas.h"

/* How a worker reads and writes its replica. `view` is for these two kernels alone. */
typedef struct {
    float *view;
    dot_float_kernel *dot;
    add_float_kernel *add;
    struct lane
        *lane; /* under the hot-cold schedule, the way to the view in place of those kernels */
    /* These two are NULL unless the round is part of a flow. */
    const float *frozen; /* if set, all the round's rows read this in place of the view */
    const tally *note;   /* the agent's */
} view_access;

/* Visits blocks of rows in order, and adds to the worker's tally in the problem. A row may add
 * twice to the view: its features, and the intercept as the feature after the last. */
typedef void row_work(void *context, int worker, const view_access *access, const span *blocks,
                      int count);

/* What the batches of a run were like. Starts as {0}. */
typedef struct {
    int64_t batch_rows, hot_features;
    int64_t batches, rows, components;
    int64_t sum_of_largest, largest;
} batch_record;

typedef struct {
    dealer *deal;
    const replica_set *replicas;
    /* The changes to a weight that can be under way unseen by each other. They are averaged, so a
     * rule multiplies its steps by this, as it does by the number of replicas. */
    int overlap;
    struct batch_state *batches;  /* NULL under a schedule without batches */
    struct hot_cold *hot_cold;    /* NULL under any other schedule */
    random_stream *delay_streams; /* by replica; NULL unless delays are injected */
} scheduler;

/* Check `memory->failed` afterwards. */
void schedule_start(scheduler *sharing, dealer *deal, const replica_set *replicas,
                    batch_record *record, arena *memory);
/* Runs the round that the dealer is set to, and returns the total of this rank's tallies. */
tally schedule_round(const scheduler *sharing, row_work *work, void *context);

/* The parts of a round without batches, for a flow. */
view_access schedule_access(const replica_set *replicas, int worker);
void schedule_play(const dealer *deal, int worker, const view_access *access, row_work *work,
                   void *context);
/* The time at which the longest of these replicas' next delays would end, if they began now. */
double schedule_draw_delay(const scheduler *sharing, span replicas);

/* Where a worker's tally counts the bytes of rows that it read from other agents. */
enum { BORROWED_BYTES = TALLY_SIZE - 1 };

#endif
