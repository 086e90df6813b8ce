#include "engine/hot_features.h"

/* Counts stop at COUNTS - 1, after which a hot feature's cache line is only read. The sample is
 * small enough that fewer than the most wanted can get there. */
enum { COUNTS = 128, SAMPLED_PER_HOT = 64, LEAST_STRIDE = 4, LEAST_COUNT = 4 };

typedef struct {
    const problem *task;
    int64_t stride;
    uint8_t *seen;                    /* by feature */
    int64_t (*features_with)[COUNTS]; /* by worker and count */
    int64_t *first_slot;              /* by worker */
    int least_count;
    uint32_t *feature;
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
        /* Multiples of the golden ratio spread evenly, and match no period of the rows. */
        if ((uint64_t)i * 0x9E3779B97F4A7C15U > UINT64_MAX / (uint64_t)job->stride)
            continue;
        for (int64_t k = 0; k < row.length; k++)
            count_once_more(job->seen + row.column[k]);
        sampled += row.length;
    }
    return (tally){{(double)sampled, (double)longest}};
}

static span features_of(const census *job, int worker) {
    return span_part((span){0, job->task->rows->column_count}, worker,
                     job->task->workers->worker_count);
}

static void tabulate(void *context, int worker) {
    const census *job = context;
    span own = features_of(job, worker);
    for (int64_t j = own.begin; j < own.end; j++)
        if (job->seen[j] >= LEAST_COUNT)
            job->features_with[worker][job->seen[j]]++;
}

static void list_features(void *context, int worker) {
    const census *job = context;
    span own = features_of(job, worker);
    for (int64_t j = own.begin, slot = job->first_slot[worker]; j < own.end; j++)
        if (job->seen[j] >= job->least_count)
            job->feature[slot++] = (uint32_t)j;
}

/* Lowers the count that makes a feature hot while they still fit. */
static void choose_least_count(census *job, int64_t most) {
    int workers = job->task->workers->worker_count;
    int64_t hot = 0;

    for (job->least_count = COUNTS; job->least_count > LEAST_COUNT; job->least_count--) {
        int64_t more = 0;
        for (int worker = 0; worker < workers; worker++)
            more += job->features_with[worker][job->least_count - 1];
        if ((hot += more) > most)
            break;
        for (int worker = 0; worker < workers; worker++)
            job->first_slot[worker + 1] += job->features_with[worker][job->least_count - 1];
    }
    for (int worker = 0; worker < workers; worker++)
        job->first_slot[worker + 1] += job->first_slot[worker];
}

hot_features hot_features_find(problem *task, int64_t most, arena *memory) {
    int workers = task->workers->worker_count;
    arena scratch = {0};
    census job = {
        .task = task,
        .stride = max_of(LEAST_STRIDE, 1 + rows_nonzeros(task->rows) / (SAMPLED_PER_HOT * most)),
        .seen = ARENA_ARRAY(&scratch, uint8_t, task->rows->column_count),
        .features_with = arena_take(&scratch, workers, sizeof *job.features_with),
        .first_slot = ARENA_ARRAY(&scratch, int64_t, workers + 1),
        .feature = ARENA_ARRAY(memory, uint32_t, most)};
    hot_features found = {.feature = job.feature};
    memory->failed |= scratch.failed;
    if (!memory->failed) {
        task->visits += for_rows(task, count_rows, &job).sum[SAMPLED];
        for (int worker = 0; worker < workers; worker++)
            found.longest_row =
                max_of(found.longest_row, (int64_t)task->tallies[worker].sum[LONGEST]);
        team_run(task->workers, tabulate, &job);
        choose_least_count(&job, most);
        team_run(task->workers, list_features, &job);
        found.count = job.first_slot[workers];
        found.cold_rows = (double)(job.least_count * job.stride);
    }
    arena_release(&scratch);
    return found;
}
