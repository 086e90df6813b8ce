/* Gathers a file's batches into one matrix. */
#include "io/data.h"

#include "base/interrupt.h"
#include "base/numbers.h"
#include "io/file_list.h"
#include "io/renumber.h"
#include "io/scan.h"
#include "io/source.h"
#include "numa/machine.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
    bool has_values;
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
    if (batch->largest_index > job->largest_index)
        job->largest_index = batch->largest_index;
    job->end.row += batch->row_count;
    job->end.entry += batch->entry_count;
    if (!job->has_values)
        job->leading_ones = job->end.entry;
    return make_room(job, error);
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
    return PASSEL_OK;
}

/* Where the rows come from: `opened`, or else the file at `path`, or the files that it lists. */
typedef struct {
    const char *path;
    bool listed;
    source *opened;
    passel_path_check *vet;
    void *vet_context;
    interrupt watch;
} origin;

static passel_status check_list(const assembly *job, origin from, const file_list *list, span own,
                                passel_error *error) {
    if (ranks_differ(job->ranks, (uint64_t)list->count))
        return FAIL(error, PASSEL_BAD_DATA, "%s: the ranks see lists of different lengths",
                    job->data->name);
    const listed_file *files = list->entries.data;
    for (int64_t k = 0; k < list->count; k++) {
        if (from.vet && from.vet(files[k].path, from.vet_context, error))
            return error->status;
        if (k >= own.begin && k < own.end && access(files[k].path, R_OK) != 0)
            return FAIL_AT(error, job->data->name, files[k].line, "cannot read %.300s: %s",
                           files[k].path, strerror(errno));
    }
    return PASSEL_OK;
}

static passel_status scan_listed(const assembly *job, origin from, row_consumer *consumer,
                                 passel_error *error) {
    file_list list = {0};
    passel_status status =
        ranks_share_failure(job->ranks, file_list_read(from.path, &list, error), error);
    const listed_file *files = list.entries.data;
    span own = span_part((span){0, list.count}, ranks_own(job->ranks), ranks_count(job->ranks));
    if (!status)
        status = ranks_share_failure(job->ranks, check_list(job, from, &list, own, error), error);
    consumer->rows_optional = true;
    for (int64_t k = own.begin; k < own.end && !status; k++)
        status = scan_file(job->workers, files[k].path, consumer, error);
    file_list_release(&list);
    status = ranks_share_failure(job->ranks, status, error);
    if (!status && !ranks_any(job->ranks, job->end.row > 0))
        return FAIL_AT(error, job->data->name, 1, "%s", "no rows: the listed files have none");
    return status;
}

static passel_status scan_origin(const assembly *job, origin from, row_consumer *consumer,
                                 passel_error *error) {
    if (from.opened)
        return scan_source(job->workers, from.opened, consumer, error);
    return from.listed ? scan_listed(job, from, consumer, error)
                       : scan_file(job->workers, from.path, consumer, error);
}

static passel_status assemble(const team *workers, origin from, int64_t wave_bytes,
                              passel_data **result, passel_error *error) {
    const buffer large = {.huge_pages = true};
    passel_data *data = calloc(1, sizeof *data);
    if (!data)
        return FAIL_NO_MEMORY(error);
    data->starts = data->labels = data->columns = data->values = large;
    data->name = strdup(source_name(from.path));
    assembly job = {workers, workers->machine->ranks, data, large, from.watch};
    row_consumer consumer = {.context = &job,
                             .wave_bytes = wave_bytes,
                             .ranks = from.listed ? NULL : job.ranks,
                             .accept = place_batch,
                             .store = store_batch};
    passel_status status = data->name ? PASSEL_OK : FAIL_NO_MEMORY(error);
    if (!status)
        status = scan_origin(&job, from, &consumer, error);
    if (!status)
        status = team_keep(workers, finish, &job, error);
    buffer_release(&job.high);
    if (status)
        passel_data_free(data);
    else
        *result = data;
    return status;
}

passel_status data_read(const team *workers, const char *path, int64_t wave_bytes,
                        passel_data **result, passel_error *error) {
    return assemble(workers, (origin){path}, wave_bytes, result, error);
}

static passel_status read_on(const passel_machine *machine, origin from, passel_data **data,
                             passel_error *error) {
    *data = NULL;
    team workers;
    passel_status status = team_start(&workers, machine, error);
    if (status)
        return status;
    status = assemble(&workers, from, 0, data, error);
    team_stop(&workers);
    return status;
}

passel_status passel_data_read(const passel_machine *machine, const char *path, passel_data **data,
                               passel_error *error) {
    return read_on(machine, (origin){path}, data, error);
}

passel_status passel_data_read_until(const passel_machine *machine, const char *path,
                                     bool (*should_stop)(void *context), void *context,
                                     passel_data **data, passel_error *error) {
    return read_on(machine, (origin){path, .watch = {should_stop, context}}, data, error);
}

passel_status passel_data_read_list(const passel_machine *machine, const char *list_path,
                                    passel_path_check *vet, void *context, passel_data **data,
                                    passel_error *error) {
    return read_on(machine, (origin){list_path, .listed = true, .vet = vet, .vet_context = context},
                   data, error);
}

passel_status data_read_opened(const passel_machine *machine, source *input, passel_data **data,
                               passel_error *error) {
    return read_on(machine, (origin){input->name, .opened = input}, data, error);
}

passel_shape passel_data_shape(const passel_data *data) {
    return (passel_shape){data->rows.count + data->rows_elsewhere, data->features->count,
                          rows_nonzeros(&data->rows) + data->nonzeros_elsewhere};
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
