/* Gathers a file's batches into one matrix. */
#include "io/data.h"

#include "base/numbers.h"
#include "io/renumber.h"
#include "io/scan.h"
#include "io/source.h"

#include <stdlib.h>
#include <string.h>

/* Indices up to here are always renumbered by a direct table. */
enum { SMALL_INDEX = 1 << 20 };

typedef struct {
    int64_t row, entry;
} position;

typedef struct {
    const team *workers;
    passel_data *data;
    buffer high; /* the upper halves of the indices, once one needs it */
    uint64_t largest_index;
    bool has_values;
    int64_t leading_ones; /* entries that came before the first value other than 1 */
    position end;
    position place[SCAN_MAX_SLOTS]; /* of each slot's batch */
} assembly;

static passel_status place_batch(void *context, int slot, const row_batch *batch,
                                 int64_t lines_before, passel_error *error) {
    (void)lines_before;
    assembly *job = context;
    passel_data *data = job->data;
    job->place[slot] = job->end;
    job->has_values |= batch->has_values;
    if (batch->largest_index > job->largest_index)
        job->largest_index = batch->largest_index;
    int64_t rows = job->end.row += batch->row_count;
    int64_t entries = job->end.entry += batch->entry_count;
    if (!job->has_values)
        job->leading_ones = entries;
    if (BUFFER_RESERVE(&data->starts, int64_t, rows + 1) &&
        BUFFER_RESERVE(&data->labels, double, rows) &&
        BUFFER_RESERVE(&data->columns, uint32_t, entries) &&
        (!job->has_values || BUFFER_RESERVE(&data->values, float, entries)) &&
        (job->largest_index <= UINT32_MAX || BUFFER_RESERVE(&job->high, uint32_t, entries)))
        return PASSEL_OK;
    return FAIL(error, PASSEL_NO_MEMORY, "out of memory after %lld rows of %s", (long long)rows,
                data->name);
}

static void store_batch(void *context, int slot, const row_batch *batch) {
    const assembly *job = context;
    const passel_data *data = job->data;
    const position place = job->place[slot];
    const batch_row *rows = batch->rows.data;
    for (int64_t i = 0; i < batch->row_count; i++) {
        ((double *)data->labels.data)[place.row + i] = rows[i].label;
        ((int64_t *)data->starts.data)[place.row + i + 1] = place.entry + rows[i].end;
    }
    const batch_entry *entries = batch->entries.data;
    uint32_t *low = data->columns.data, *high = job->high.data;
    float *values = data->values.data;
    const int64_t count = batch->entry_count;
    for (int64_t i = 0; i < count; i++)
        low[place.entry + i] = (uint32_t)entries[i].index;
    for (int64_t i = 0; values && i < count; i++)
        values[place.entry + i] = entries[i].value;
    for (int64_t i = 0; high && i < count; i++)
        high[place.entry + i] = (uint32_t)(entries[i].index >> 32);
}

static void fill_leading_ones(void *context, int worker) {
    const assembly *job = context;
    float *values = job->data->values.data;
    span entries = span_part((span){0, job->leading_ones}, worker, job->workers->worker_count);
    for (int64_t i = entries.begin; i < entries.end; i++)
        values[i] = 1;
}

static passel_status finish(assembly *job, passel_error *error) {
    passel_data *data = job->data;
    const int64_t rows = job->end.row, entries = job->end.entry;
    buffer_trim(&data->starts, (rows + 1) * (int64_t)sizeof(int64_t));
    buffer_trim(&data->labels, rows * (int64_t)sizeof(double));
    buffer_trim(&data->columns, entries * (int64_t)sizeof(uint32_t));
    buffer_trim(&data->values, entries * (int64_t)sizeof(float));
    if (job->has_values)
        team_run(job->workers, fill_leading_ones, job);
    index_list indices = {data->columns.data, job->high.data, entries, job->largest_index};
    /* The direct table may take up to 2 bytes a nonzero. */
    bool dense = !indices.high && indices.largest <= (uint64_t)(SMALL_INDEX + entries / 2);
    data->features = (dense ? renumber_dense : renumber_sparse)(job->workers, &indices);
    if (!data->features)
        return FAIL_NO_MEMORY(error);
    if (data->features->count > MAX_FEATURES)
        return FAIL(error, PASSEL_BAD_DATA, "%s: more than %d distinct features", data->name,
                    MAX_FEATURES);
    data->label = data->labels.data;
    data->rows = (sparse_rows){rows, data->features->count, data->starts.data, data->columns.data,
                               data->values.data};
    return PASSEL_OK;
}

passel_status data_read(const team *workers, const char *path, int64_t wave_bytes,
                        passel_data **result, passel_error *error) {
    const buffer large = {.huge_pages = true};
    passel_data *data = calloc(1, sizeof *data);
    if (!data)
        return FAIL_NO_MEMORY(error);
    data->starts = data->labels = data->columns = data->values = large;
    data->name = strdup(source_name(path));
    assembly job = {.workers = workers, .data = data, .high = large};
    row_consumer consumer = {
        .context = &job, .wave_bytes = wave_bytes, .accept = place_batch, .store = store_batch};
    passel_status status =
        data->name ? scan_file(workers, path, &consumer, error) : FAIL_NO_MEMORY(error);
    if (!status)
        status = finish(&job, error);
    buffer_release(&job.high);
    if (status)
        passel_data_free(data);
    else
        *result = data;
    return status;
}

passel_status passel_data_read(const passel_machine *machine, const char *path, passel_data **data,
                               passel_error *error) {
    *data = NULL;
    team workers;
    passel_status status = team_start(&workers, machine, error);
    if (status)
        return status;
    status = data_read(&workers, path, 0, data, error);
    team_stop(&workers);
    return status;
}

passel_shape passel_data_shape(const passel_data *data) {
    return (passel_shape){data->rows.count, data->features->count, rows_nonzeros(&data->rows)};
}

void passel_data_free(passel_data *data) {
    if (!data)
        return;
    buffer_release(&data->starts);
    buffer_release(&data->labels);
    buffer_release(&data->columns);
    buffer_release(&data->values);
    features_release(data->features);
    free(data->name);
    free(data);
}
