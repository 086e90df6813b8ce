/* Gathers a file's batches into one matrix. */
#include "io/data.h"

#include "base/interrupt.h"
#include "base/numbers.h"
#include "io/data_adopt.h"
#include "io/file_set.h"
#include "io/low_parts.h"
#include "io/remainders.h"
#include "io/renumber.h"
#include "numa/machine.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t row, entry;
} position;

typedef struct {
    const team *workers;
    rank_set *ranks;
    passel_data *data;
    buffer high; /* the upper halves of the indices, once one needs it */
    interrupt watch;
    uint64_t largest_index;
    bool has_values, has_long_values, has_extreme_values;
    int64_t leading_ones; /* entries that came before the first value other than 1 */
    position end;
    position place[SCAN_MAX_SLOTS]; /* of each slot's batch */
} assembly;

static passel_status make_room(assembly *job, passel_error *error) {
    passel_data *data = job->data;
    const int64_t rows = job->end.row, entries = job->end.entry;
    if (BUFFER_RESERVE(&data->starts, int64_t, rows + 1) &&
        BUFFER_RESERVE(&data->labels, double, rows) &&
        BUFFER_RESERVE(&data->columns, uint32_t, entries) &&
        (!job->has_values || BUFFER_RESERVE(&data->values, float, entries)) &&
        (!job->has_long_values || BUFFER_RESERVE(&data->low_parts, uint32_t, entries)) &&
        (job->largest_index <= UINT32_MAX || BUFFER_RESERVE(&job->high, uint32_t, entries)))
        return PASSEL_OK;
    return FAIL(error, PASSEL_NO_MEMORY, "out of memory after %lld rows of %s", (long long)rows,
                data->name);
}

static passel_status place_batch(void *context, int slot, const row_batch *batch,
                                 int64_t lines_before, passel_error *error) {
    (void)lines_before;
    assembly *job = context;
    if (interrupt_came(&job->watch))
        return FAIL_INTERRUPTED(error);
    job->place[slot] = job->end;
    job->has_values |= batch->has_values;
    job->has_long_values |= batch->has_long_values;
    job->has_extreme_values |= batch->has_extreme_values;
    if (batch->largest_index > job->largest_index)
        job->largest_index = batch->largest_index;
    job->end.row += batch->row_count;
    job->end.entry += batch->entry_count;
    if (!job->has_values)
        job->leading_ones = job->end.entry;
    return make_room(job, error);
}

/* Kept digits must not depend on where the batches were cut, so a short value always gets 0. */
static void store_long_values(const passel_data *data, int64_t first, const row_batch *batch) {
    const batch_entry *entries = batch->entries.data;
    float *high = (float *)data->values.data + first;
    uint32_t *low = (uint32_t *)data->low_parts.data + first;
    const bool keeps_digits = data->keeps_digits;
    for (int64_t i = 0, count = batch->entry_count; i < count; i++) {
        const double value = entries[i].value;
        const split_value parts =
            keeps_digits && is_short(value) ? (split_value){(float)value} : value_split(value);
        high[i] = parts.high;
        low[i] = parts.low;
    }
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
    for (int64_t i = 0; i < count; i++) {
        low[place.entry + i] = (uint32_t)entries[i].index;
        if (values)
            values[place.entry + i] = (float)entries[i].value;
    }
    if (values && batch->has_long_values)
        store_long_values(data, place.entry, batch);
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

/* A rank's rows come to have values if any rank's do, so that all lay them out alike. */
static void compare_shares(assembly *job) {
    passel_data *data = job->data;
    const position own = job->end;
    job->has_values = ranks_any(job->ranks, job->has_values);
    data->rows_before = ranks_stretch(job->ranks, own.row).begin;
    data->rows_elsewhere = (int64_t)ranks_total(job->ranks, (double)own.row) - own.row;
    data->nonzeros_elsewhere = (int64_t)ranks_total(job->ranks, (double)own.entry) - own.entry;
}

static feature_table *find_features(const assembly *job) {
    uint32_t *column = job->data->columns.data;
    index_list indices = {.low = column,
                          .column = column,
                          .high = job->high.data,
                          .count = job->end.entry,
                          .largest = job->largest_index};
    double largest = ranks_most(job->ranks, (double)indices.largest);
    /* A union of lists takes more memory than a table several times as long. */
    double entries = fmin((double)(indices.count + job->data->nonzeros_elsewhere),
                          8 * ranks_most(job->ranks, (double)indices.count));
    if (largest <= renumber_dense_limit(entries)) {
        indices.largest = (uint64_t)largest;
        indices.ranks = job->ranks;
        return renumber_dense(job->workers, &indices);
    }
    feature_table *own =
        indices.count ? renumber_sparse(job->workers, &indices) : features_create(0);
    return own && job->ranks ? renumber_shared(job->workers, job->ranks, own, column, indices.count)
                             : own;
}

static passel_status finish(void *context, passel_error *error) {
    assembly *job = context;
    passel_data *data = job->data;
    const int64_t rows = job->end.row, entries = job->end.entry;
    compare_shares(job);
    if (make_room(job, error))
        return error->status;
    buffer_trim(&data->starts, (rows + 1) * (int64_t)sizeof(int64_t));
    buffer_trim(&data->labels, rows * (int64_t)sizeof(double));
    buffer_trim(&data->columns, entries * (int64_t)sizeof(uint32_t));
    buffer_trim(&data->values, entries * (int64_t)sizeof(float));
    if (job->has_values)
        team_run(job->workers, fill_leading_ones, job);
    data->features = find_features(job);
    if (!data->features)
        return FAIL_NO_MEMORY(error);
    if (data->features->count > MAX_FEATURES)
        return FAIL(error, PASSEL_BAD_DATA, "%s: more than %d distinct features", data->name,
                    MAX_FEATURES);
    data->label = data->labels.data;
    data->rows = (sparse_rows){rows, data->features->count, data->starts.data, data->columns.data,
                               data->values.data};
    data->low = data->low_parts.data;
    if (job->has_values && !remainders_keep(job->workers, job->ranks, data,
                                            split_values_of(data, job->has_extreme_values)))
        return FAIL_NO_MEMORY(error);
    if (!data->keeps_digits)
        buffer_release(&data->low_parts);
    data->low = data->low_parts.data;
    return PASSEL_OK;
}

static passel_status adopt_file(void *context, converted_rows *file, passel_error *error) {
    const assembly *job = context;
    return data_adopt(job->workers, file, job->data) ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

/* Where the rows come from: `files`, of which the only one may be `opened`. */
typedef struct {
    passel_files files;
    source *opened;
    int64_t wave_bytes;
    bool labels_optional;
} origin;

static char *name_of(const passel_files *files) {
    const char *first = files->count > 0 ? source_name(files->paths[0]) : "";
    char *name = NULL;
    if (files->count <= 1)
        return strdup(first);
    return asprintf(&name, "%s and %lld more", first, (long long)files->count - 1) < 0 ? NULL
                                                                                       : name;
}

static passel_status gather_rows(assembly *job, const origin *from, passel_error *error) {
    const row_consumer consumer = {.context = job,
                                   .labels_optional = from->labels_optional,
                                   .wave_bytes = from->wave_bytes,
                                   .watch = &job->watch,
                                   .adopt = adopt_file,
                                   .accept = place_batch,
                                   .store = store_batch};
    scan_totals totals;
    if (from->opened
            ? file_set_scan_opened(job->workers, from->opened, &consumer, &totals, error)
            : file_set_scan(job->workers, &from->files, job->ranks, &consumer, &totals, error))
        return error->status;
    if (!job->data->image && team_keep(job->workers, finish, job, error))
        return error->status;
    if (totals.unlabelled)
        job->data->label = NULL;
    return PASSEL_OK;
}

static passel_status assemble(const team *workers, origin from, passel_data **result,
                              passel_error *error) {
    const buffer large = {.huge_pages = true};
    passel_data *data = calloc(1, sizeof *data);
    if (!data)
        return FAIL_NO_MEMORY(error);
    data->starts = data->labels = data->columns = data->values = data->low_parts = large;
    data->keeps_digits = from.files.every_digit;
    data->name = name_of(&from.files);
    const interrupt watch = {from.files.should_stop, from.files.context};
    assembly job = {workers, workers->machine->ranks, data, large, watch};
    passel_status status = data->name ? gather_rows(&job, &from, error) : FAIL_NO_MEMORY(error);
    buffer_release(&job.high);
    if (status)
        passel_data_free(data);
    else
        *result = data;
    return status;
}

passel_status data_read(const team *workers, const char *path, int64_t wave_bytes,
                        passel_data **result, passel_error *error) {
    return assemble(workers, (origin){{&path, 1}, .wave_bytes = wave_bytes}, result, error);
}

static passel_status read_on(const passel_machine *machine, origin from, passel_data **data,
                             passel_error *error) {
    *data = NULL;
    team workers;
    passel_status status = team_start(&workers, machine, error);
    if (status)
        return status;
    status = assemble(&workers, from, data, error);
    team_stop(&workers);
    return status;
}

passel_status passel_data_read(const passel_machine *machine, const char *path, passel_data **data,
                               passel_error *error) {
    return read_on(machine, (origin){{&path, 1}}, data, error);
}

passel_status passel_data_read_until(const passel_machine *machine, const char *path,
                                     bool (*should_stop)(void *context), void *context,
                                     passel_data **data, passel_error *error) {
    const passel_files files = {&path, 1, .should_stop = should_stop, .context = context};
    return read_on(machine, (origin){files}, data, error);
}

passel_status passel_data_read_list(const passel_machine *machine, const char *list_path,
                                    passel_path_check *vet, void *context, passel_data **data,
                                    passel_error *error) {
    const passel_files files = {&list_path, 1, .listed = true, .vet = vet, .context = context};
    return read_on(machine, (origin){files}, data, error);
}

passel_status passel_data_read_files(const passel_machine *machine, const passel_files *files,
                                     passel_data **data, passel_error *error) {
    return read_on(machine, (origin){*files}, data, error);
}

passel_status passel_convert(const passel_machine *machine, const passel_files *files,
                             const char *path, passel_shape *shape, passel_error *error) {
    passel_data *data = NULL;
    origin from = {*files, .labels_optional = true};
    from.files.every_digit = true;
    if (passel_check_writable(path, error) || read_on(machine, from, &data, error))
        return error->status;
    *shape = passel_data_shape(data);
    passel_status status = passel_data_save(machine, data, path, error);
    passel_data_free(data);
    return status;
}

passel_status data_read_opened(const passel_machine *machine, source *input, passel_data **data,
                               passel_error *error) {
    return read_on(machine, (origin){{&input->name, 1}, .opened = input}, data, error);
}

passel_shape passel_data_shape(const passel_data *data) {
    return (passel_shape){data->rows.count + data->rows_elsewhere, data->features->count,
                          rows_nonzeros(&data->rows) + data->nonzeros_elsewhere};
}

const char *passel_data_name(const passel_data *data) {
    return data->name;
}

void passel_data_free(passel_data *data) {
    if (!data)
        return;
    buffer_release(&data->starts);
    buffer_release(&data->labels);
    buffer_release(&data->columns);
    buffer_release(&data->values);
    buffer_release(&data->own_starts);
    image_close(data->image);
    buffer_release(&data->low_parts);
    buffer_release(&data->remainder_starts);
    buffer_release(&data->remainder_columns);
    buffer_release(&data->remainder_values);
    features_release(data->features);
    free(data->name);
    free(data);
}
