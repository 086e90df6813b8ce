/* What the schedules that work in batches share. A barrier ends each batch. */
#ifndef PASSEL_ENGINE_BATCHES_H
#define PASSEL_ENGINE_BATCHES_H

#include "engine/conflicts.h"
#include "engine/schedule.h"

/* One replica's rows in a round. */
typedef struct {
    span sharers;
    int64_t count;
    int64_t *order; /* as a lone worker would visit them */
    span *dealt;    /* the same as blocks of one row, each batch sorted by worker */
    int32_t *first; /* for each batch, where each sharer's rows start in it, and then its end */
} row_queue;

typedef struct {
    int32_t size, root;
} component;

/* One worker's means to deal batches by their components. */
typedef struct {
    _Alignas(64) conflict_finder finder;
    component *components;
    int32_t *owner; /* by root */
    batch_record record;
    double visits;
} component_dealer;

typedef struct deferred_view deferred_view;

typedef struct batch_state {
    int batch_rows;
    row_queue *queues; /* by replica */
    batch_record *record;
    /* By feature, and then for the intercept; see conflict_finder. NULL if none is hot. */
    int32_t *hot_slot;
    int32_t hot_count;
    int dealer_count; /* 0 if batches are just cut in slices */
    component_dealer *dealers;
    deferred_view **deferred; /* by worker; NULL if every update is written at once */
    uint32_t *column_cuts;    /* WRITE_CUTS + 1 columns that cut the deferred writes evenly */
} batch_state;

typedef struct {
    const scheduler *sharing;
    row_work *work;
    void *context;
    int64_t batch;
} round_job;

void batches_start(scheduler *sharing, batch_record *record, arena *memory);
void batches_run(round_job *job);

/* Cyclades. Gives each component of the queue's batch to the least loaded sharer, largest first.
 * `joined` says that an intercept makes all rows one component. */
void cyclades_deal(component_dealer *means, const row_queue *queue, int64_t batch, int batch_rows,
                   bool joined);

/* Updates that wait for the end of their batch: to hot features, or without `hot_slot` to all. */
void deferred_start(const scheduler *sharing, const int64_t *holders, arena *memory);
view_access deferred_begin(const scheduler *sharing, int worker);
/* Writes the worker's part of what its replica's workers deferred, in the order of the workers. */
void deferred_write(const scheduler *sharing, int worker);

static inline view_access plain_access(const replica_set *replicas, int worker) {
    return (view_access){replicas->view[replicas->seating->posts[worker].replica],
                         replicas->task->kernels->dot_float, replicas->task->kernels->add_float};
}

static inline int queue_batch_size(const row_queue *queue, int64_t batch, int batch_rows) {
    return (int)max_of(0, min_of(batch_rows, queue->count - batch * batch_rows));
}

static inline int32_t *queue_firsts(const row_queue *queue, int64_t batch) {
    return queue->first + batch * (span_size(queue->sharers) + 1);
}

#endif
