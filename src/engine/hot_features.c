#include "engine/hot_features.h"

#include "base/random.h"
#include "solvers/ranking.h"

/* Counts stop at COUNTS - 1, after which a hot feature's cache line is only read. The sample is
 * small enough that fewer than the most wanted can get there. */
enum { COUNTS = 128, SAMPLED_PER_HOT = 64, LEAST_STRIDE = 4, LEAST_COUNT = 4 };

typedef struct {
    const problem *task;
    int64_t stride;
    uint8_t *seen; /* by feature */
} census;

enum { SAMPLED, LONGEST };

static void count_once_more(uint8_t *count) {
    uint8_t old = __atomic_load_n(count, __ATOMIC_RELAXED);
    while (old < COUNTS - 1 && !__atomic_compare_exchange_n(count, &old, old + 1, true,
                                                            __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
}

static tally count_rows(void *context, span part) {
    const census *job = context;
    int64_t sampled = 0, longest = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        sparse_row row = row_at(job->task->rows, i);
        longest = max_of(longest, row.length);
        if (random_spread(i, job->stride) > 0)
            continue;
        for (int64_t k = 0; k < row.length; k++)
            count_once_more(job->seen + row.column[k]);
        sampled += row.length;
    }
    return (tally){{(double)sampled, (double)longest}};
}

static void counts_of(const void *context, span features, int *levels) {
    const census *job = context;
    for (int64_t j = features.begin; j < features.end; j++)
        levels[j - features.begin] = job->seen[j];
}

hot_features hot_features_find(problem *task, int64_t most, arena *memory) {
    arena scratch = {0};
    census job = {task,
                  max_of(LEAST_STRIDE, 1 + rows_nonzeros(task->rows) / (SAMPLED_PER_HOT * most)),
                  ARENA_ARRAY(&scratch, uint8_t, task->rows->column_count)};
    hot_features found = {.feature = ARENA_ARRAY(memory, uint32_t, most)};
    memory->failed |= scratch.failed;
    if (!memory->failed) {
        task->visits += for_rows(task, count_rows, &job).sum[SAMPLED];
        for (int worker = 0; worker < task->workers->worker_count; worker++)
            found.longest_row =
                max_of(found.longest_row, (int64_t)task->tallies[worker].sum[LONGEST]);
        found.longest_row = (int64_t)ranks_most(task->ranks, (double)found.longest_row);
        picking hot = ranking_pick(
            task, (ranking){counts_of, &job, COUNTS, LEAST_COUNT, most, task->rows->column_count},
            found.feature);
        memory->failed = hot.count < 0;
        found.count = max_of(0, hot.count);
        found.cold_rows = (double)(hot.level * job.stride);
    }
    arena_release(&scratch);
    return found;
}
