/* Turns one rank's columns into those of all the ranks' indices together. */
#include "io/renumber.h"

#include "base/numbers.h"
#include "ranks/union.h"

#include <string.h>

typedef struct {
    const team *workers;
    uint32_t *column;
    int64_t entries;
    const uint32_t *widened; /* by the rank's own column */
} widening;

static void widen_columns(void *context, int worker) {
    const widening job = *(widening *)context;
    span entries = span_part((span){0, job.entries}, worker, job.workers->worker_count);
    for (int64_t i = entries.begin; i < entries.end; i++)
        job.column[i] = job.widened[job.column[i]];
}

feature_table *renumber_shared(const team *workers, rank_set *ranks, feature_table *own,
                               uint32_t *column, int64_t entries) {
    int64_t count = own->count;
    const int64_t *index = union_of_keys(ranks, own->index, &count);
    arena memory = {0};
    uint32_t *widened = ARENA_ARRAY(&memory, uint32_t, own->count);
    feature_table *all = widened ? features_create(count) : NULL;
    if (all)
        memcpy(all->index, index, count * sizeof *index);
    if (all && count <= MAX_FEATURES) {
        for (int64_t j = 0, at = 0; j < own->count; at++)
            if (index[at] == own->index[j])
                widened[j++] = (uint32_t)at;
        team_run(workers, widen_columns, &(widening){workers, column, entries, widened});
    }
    arena_release(&memory);
    features_release(own);
    return all;
}
