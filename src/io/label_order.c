#include "io/label_order.h"

#include "base/numbers.h"
#include "io/row_subset.h"

#include <string.h>

typedef struct {
    const passel_data *data;
    int worker_count;
    int64_t *source, *start;
    uint32_t *column;
    float *value;
    double *label;
    double *weights;
    const double *old_weights;
} reordering;

static void copy_rows(void *context, int worker) {
    const reordering *job = context;
    const sparse_rows *rows = &job->data->rows;
    span own = span_part((span){0, rows->count}, worker, job->worker_count);
    for (int64_t i = own.begin; i < own.end; i++) {
        int64_t from = rows->start[job->source[i]], length = job->start[i + 1] - job->start[i];
        job->label[i] = job->data->label[job->source[i]];
        if (job->weights)
            job->weights[i] = job->old_weights[job->source[i]];
        memcpy(job->column + job->start[i], rows->column + from, length * sizeof *job->column);
        if (rows->value)
            memcpy(job->value + job->start[i], rows->value + from, length * sizeof *job->value);
    }
}

passel_data data_by_label(const team *workers, const passel_data *data, const double *labels,
                          int64_t label_count, double *weights, arena *memory) {
    const sparse_rows *rows = &data->rows;
    int64_t *next = ARENA_ARRAY(memory, int64_t, label_count + 2);
    reordering job = {.data = data,
                      .worker_count = workers->worker_count,
                      .source = ARENA_ARRAY(memory, int64_t, rows->count),
                      .start = ARENA_ARRAY(memory, int64_t, rows->count + 1),
                      .column = ARENA_ARRAY(memory, uint32_t, rows_nonzeros(rows)),
                      .value = rows->value ? ARENA_ARRAY(memory, float, rows_nonzeros(rows)) : NULL,
                      .label = ARENA_ARRAY(memory, double, rows->count)};
    double *old_weights = weights ? ARENA_ARRAY(memory, double, rows->count) : NULL;
    if (memory->failed)
        return *data;
    job.weights = weights;
    job.old_weights = weights ? memcpy(old_weights, weights, rows->count * sizeof *weights) : NULL;
    for (int64_t i = 0; i < rows->count; i++)
        next[place_of(data->label[i], labels, label_count) + 2]++;
    for (int64_t k = 0; k <= label_count; k++)
        next[k + 1] += next[k];
    for (int64_t i = 0; i < rows->count; i++)
        job.source[next[place_of(data->label[i], labels, label_count) + 1]++] = i;
    for (int64_t i = 0; i < rows->count; i++)
        job.start[i + 1] =
            job.start[i] + rows->start[job.source[i] + 1] - rows->start[job.source[i]];
    team_run(workers, copy_rows, &job);
    return (passel_data){.name = data->name,
                         .rows = {rows->count, rows->column_count, job.start, job.column, job.value,
                                  remainders_of_rows(rows, job.source, rows->count, memory)},
                         .label = job.label,
                         .features = data->features,
                         .image = data->image};
}
