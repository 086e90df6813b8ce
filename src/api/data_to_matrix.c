/* From rows back to CSR arrays, under the data's own indices. */
#include "api/matrix.h"
#include "base/numbers.h"
#include "io/remainders.h"

#include <string.h>

typedef struct {
    const passel_data *data;
    int worker_count;
    int64_t first_index;
    passel_matrix target;
} export_job;

static inline void set_index(passel_array array, int64_t k, int64_t index) {
    if (array.type == PASSEL_INT32)
        ((int32_t *)array.items)[k] = (int32_t)index;
    else
        ((int64_t *)array.items)[k] = index;
}

static void copy_indices(const export_job *job, span entries) {
    const passel_array target = job->target.inner;
    const uint32_t *column = job->data->rows.column;
    const int64_t *index = job->data->features->index, first_index = job->first_index;
    const passel_indices range = passel_data_indices(job->data);
    /* Most files skip no index, and a lookup would miss the cache. */
    if (range.largest - range.least == job->data->features->count - 1)
        for (int64_t k = entries.begin; k < entries.end; k++)
            set_index(target, k, column[k] + (range.least - first_index));
    else
        for (int64_t k = entries.begin; k < entries.end; k++)
            set_index(target, k, index[column[k]] - first_index);
}

static void copy_values(const export_job *job, span entries) {
    const float *value = job->data->rows.value;
    float *target = (float *)job->target.values.items;
    for (int64_t k = entries.begin; k < entries.end; k++)
        target[k] = value ? value[k] : 1;
}

static void copy_exact_values(const export_job *job, span rows) {
    double *target = (double *)job->target.values.items;
    for (int64_t i = rows.begin; i < rows.end; i++)
        data_exact_row(job->data, i, target + job->data->rows.start[i]);
}

static void copy_part(void *context, int worker) {
    const export_job *job = context;
    const sparse_rows *rows = &job->data->rows;
    span starts = span_part((span){0, rows->count + 1}, worker, job->worker_count);
    for (int64_t i = starts.begin; i < starts.end; i++)
        set_index(job->target.outer, i, rows->start[i]);
    span entries = span_part((span){0, rows_nonzeros(rows)}, worker, job->worker_count);
    copy_indices(job, entries);
    if (job->target.values.type == PASSEL_FLOAT32)
        copy_values(job, entries);
    else
        copy_exact_values(job, (span){starts.begin, min_of(starts.end, rows->count)});
}

passel_indices passel_data_indices(const passel_data *data) {
    return features_range(data->features);
}

static bool has_room(passel_array array, int64_t count, int64_t largest) {
    return array.count == count &&
           (array.type == PASSEL_INT64 || (array.type == PASSEL_INT32 && largest <= INT32_MAX));
}

static bool suits(const passel_data *data, const passel_matrix *target) {
    const int64_t rows = data->rows.count, entries = rows_nonzeros(&data->rows);
    const passel_type type = target->values.type;
    return target->format == PASSEL_CSR && target->rows == rows &&
           has_room(target->outer, rows + 1, entries) &&
           has_room(target->inner, entries, target->columns) && target->values.count == entries &&
           (type == PASSEL_FLOAT32 || type == PASSEL_FLOAT64);
}

passel_status passel_data_to_matrix(const passel_machine *machine, const passel_data *data,
                                    int64_t first_index, const passel_matrix *target,
                                    double *labels, passel_error *error) {
    if (!suits(data, target))
        return FAIL(error, PASSEL_BAD_USAGE, "the arrays do not suit the shape of %s", data->name);
    team workers;
    if (features_check_columns(data->features, data->name, first_index, target->columns, error) ||
        team_start(&workers, machine, error))
        return error->status;
    team_run(&workers, copy_part, &(export_job){data, workers.worker_count, first_index, *target});
    team_stop(&workers);
    memcpy(labels, data->label, data->rows.count * sizeof *labels);
    return PASSEL_OK;
}
