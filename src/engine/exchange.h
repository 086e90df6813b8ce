/* What the exchanges share. */
#ifndef PASSEL_ENGINE_EXCHANGE_H
#define PASSEL_ENGINE_EXCHANGE_H

#include "engine/replicas.h"

/* Small enough to stay in the first-level cache between the sum, the step and the copies. */
enum { TILE = 2048 };

/* Of the sampled matrices. No epoch or sample of rows has this stream. */
#define MIXING_STREAM UINT64_MAX

typedef struct {
    const replica_set *replicas;
    weight_step *step;
    void *context;
} mix_job;

static inline const agent *agent_of(const replica_set *replicas, int worker) {
    return &replicas->seating->agents[replicas->seating->posts[worker].agent];
}

/* A worker's part of `whole`, which a group of workers shares. */
static inline span part_for(span whole, int worker, span workers) {
    return span_part(whole, worker - workers.begin, span_size(workers));
}

static inline span all_features(const replica_set *replicas) {
    return (span){0, replicas->task->rows->column_count};
}

static inline void add_into(float *restrict sum, const float *restrict term, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        sum[j] += term[j];
}

/* Counts `weights` float32 values that go from one agent to another. */
void exchange_count(const replica_set *replicas, int from, int to, int64_t weights);
/* Counts what crosses a rank's domains as its views are merged and handed back. */
void exchange_count_merging(const replica_set *replicas);

#endif
