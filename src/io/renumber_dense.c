/* Marks the indices in one shared table, then turns the marks into ranks. */
#include "io/renumber.h"

#include "base/numbers.h"

typedef struct {
    index_list indices;
    int worker_count;
    _Atomic uint8_t *used; /* by index */
    uint32_t *rank;        /* by index; NULL if the indices have no gaps */
    int64_t *first_rank;   /* by worker */
    feature_table *features;
} dense_job;

static span entries_of(const dense_job *job, int worker) {
    return span_part((span){0, job->indices.count}, worker, job->worker_count);
}

static span indices_of(const dense_job *job, int worker) {
    return span_part((span){0, (int64_t)job->indices.largest + 1}, worker, job->worker_count);
}

/* Marks are only read once set, so the cache lines of common features stay shared. */
static void mark(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    span entries = entries_of(&job, worker);
    for (int64_t i = entries.begin; i < entries.end; i++) {
        _Atomic uint8_t *used = &job.used[job.indices.low[i]];
        if (!atomic_load_explicit(used, memory_order_relaxed))
            atomic_store_explicit(used, 1, memory_order_relaxed);
    }
}

static void count_marks(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    span indices = indices_of(&job, worker);
    int64_t count = 0;
    for (int64_t index = indices.begin; index < indices.end; index++)
        count += atomic_load_explicit(&job.used[index], memory_order_relaxed);
    job.first_rank[worker + 1] = count;
}

static void rank_marks(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    int64_t *listed = job.features->index, rank = job.first_rank[worker];
    int64_t end = job.first_rank[worker + 1];
    for (int64_t index = indices_of(&job, worker).begin; rank < end; index++) {
        listed[rank] = index;
        if (job.rank)
            job.rank[index] = (uint32_t)rank;
        rank += atomic_load_explicit(&job.used[index], memory_order_relaxed);
    }
}

static void replace(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    span entries = entries_of(&job, worker);
    uint32_t *column = job.indices.low;
    if (job.rank) {
        for (int64_t i = entries.begin; i < entries.end; i++)
            column[i] = job.rank[column[i]];
    } else if (job.features->count < (int64_t)job.indices.largest + 1) {
        for (int64_t i = entries.begin; i < entries.end; i++)
            column[i]--;
    }
}

static feature_table *run_steps(const team *workers, dense_job *job, arena *memory) {
    team_run(workers, mark, job);
    team_run(workers, count_marks, job);
    for (int worker = 0; worker < job->worker_count; worker++)
        job->first_rank[worker + 1] += job->first_rank[worker];
    int64_t count = job->first_rank[job->worker_count], largest = (int64_t)job->indices.largest;
    /* Most files count from 0 or 1 and skip nothing. */
    if (count < largest + job->used[0])
        job->rank = ARENA_ARRAY(memory, uint32_t, largest + 1);
    job->features = memory->failed ? NULL : features_create(count);
    if (job->features) {
        team_run(workers, rank_marks, job);
        team_run(workers, replace, job);
    }
    return job->features;
}

feature_table *renumber_dense(const team *workers, const index_list *indices) {
    arena memory = {0};
    dense_job job = {
        .indices = *indices,
        .worker_count = workers->worker_count,
        .used = ARENA_ARRAY(&memory, _Atomic uint8_t, (int64_t)indices->largest + 1),
        .first_rank = ARENA_ARRAY(&memory, int64_t, workers->worker_count + 1),
    };
    feature_table *features = memory.failed ? NULL : run_steps(workers, &job, &memory);
    arena_release(&memory);
    return features;
}
