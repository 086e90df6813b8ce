/* The conflict components of random batches, found as the Cyclades schedule finds them. */
#include "inspect/inspect.h"

#include "base/numbers.h"
#include "base/random.h"
#include "engine/conflicts.h"

enum { SMALLEST_BATCH = 16, BATCH_GROWTH = 4, LARGEST_BATCH = 16384, SAMPLE_ROWS = 32768 };

typedef struct {
    const inspector *job;
    int64_t *sample;
    int sample_rows;
    int32_t *hot_slot;
    conflict_finder with_hot, without_hot;
} batch_survey;

static passel_components mean_components(conflict_finder *finder, const int64_t *sample,
                                         const passel_batch *batch) {
    double components = 0, largest = 0;
    for (int b = 0; b < batch->batches; b++, sample += batch->rows) {
        components += conflicts_find(finder, sample, batch->rows);
        int64_t most = 0;
        for (int position = 0; position < batch->rows; position++)
            most = max_of(most, finder->size[position]);
        largest += (double)most;
    }
    return (passel_components){components / batch->batches, largest / batch->batches};
}

static passel_batch survey_size(batch_survey *survey, int size) {
    const inspector *job = survey->job;
    passel_batch batch = {.rows = size, .batches = survey->sample_rows / size};
    arena memory = {0};
    batch.hot_features =
        conflicts_pick_hot(job->rows, job->holders, size, survey->hot_slot, &memory);
    job->scratch->failed |= memory.failed;
    arena_release(&memory);
    for (int64_t j = 0; j < job->rows->column_count; j++)
        batch.hot_nonzeros += survey->hot_slot[j] >= 0 ? job->holders[j] : 0;
    batch.with_hot = mean_components(&survey->with_hot, survey->sample, &batch);
    batch.without_hot = mean_components(&survey->without_hot, survey->sample, &batch);
    return batch;
}

void inspect_batches(const inspector *job, passel_inspection *found) {
    const sparse_rows *rows = job->rows;
    batch_survey survey = {.job = job,
                           .sample = ARENA_ARRAY(job->scratch, int64_t, SAMPLE_ROWS),
                           .sample_rows = (int)min_of(rows->count, SAMPLE_ROWS),
                           .hot_slot = ARENA_ARRAY(job->scratch, int32_t, rows->column_count)};
    survey.with_hot = conflicts_start(rows, NULL, LARGEST_BATCH, job->scratch);
    survey.without_hot = conflicts_start(rows, survey.hot_slot, LARGEST_BATCH, job->scratch);
    if (!survey.sample || job->scratch->failed)
        return;
    random_stream stream = random_open(job->seed, 1);
    uint64_t key = random_bits(&stream);
    for (int i = 0; i < survey.sample_rows; i++)
        survey.sample[i] = random_permuted(key, i, rows->count);
    for (int size = (int)min_of(rows->count, SMALLEST_BATCH);
         size <= min_of(rows->count, LARGEST_BATCH) && found->batch_count < PASSEL_MAX_BATCH_SIZES;
         size *= BATCH_GROWTH)
        found->batches[found->batch_count++] = survey_size(&survey, size);
}
