#include "io/label_order.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const passel_data *data;
    int worker_count;
    int64_t *source, *start;
    uint32_t *column;
    float *value;
    double *label;
} reordering;

static int compare_labels(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static int64_t class_of(double label, const double *labels, int64_t count) {
    return (const double *)bsearch(&label, labels, count, sizeof label, compare_labels) - labels;
}

static void copy_rows(void *context, int worker) {
    const reordering *job = context;
    const sparse_rows *rows = &job->data->rows;
    span own = span_part((span){0, rows->count}, worker, job->worker_count);
    for (int64_t i = own.begin; i < own.end; i++) {
        int64_t from = rows->start[job->source[i]], length = job->start[i + 1] - job->start[i];
        job->label[i] = job->data->label[job->source[i]];
        memcpy(job->column + job->start[i], rows->column + from, length * sizeof *job->column);
        if (rows->value)
            memcpy(job->value + job->start[i], rows->value + from, length * sizeof *job->value);
    }
}

passel_data data_by_label(const team *workers, const passel_data *data, const double *labels,
                          int64_t label_count, arena *memory) {
    const sparse_rows *rows = &data->rows;
    int64_t *next = ARENA_ARRAY(memory, int64_t, label_count + 1);
    reordering job = {.data = data,
                      .worker_count = workers->worker_count,
                      .source = ARENA_ARRAY(memory, int64_t, rows->count),
                      .start = ARENA_ARRAY(memory, int64_t, rows->count + 1),
                      .column = ARENA_ARRAY(memory, uint32_t, rows_nonzeros(rows)),
                      .value = rows->value ? ARENA_ARRAY(memory, float, rows_nonzeros(rows)) : NULL,
                      .label = ARENA_ARRAY(memory, double, rows->count)};
    if (memory->failed)
        return (passel_data){0};
    for (int64_t i = 0; i < rows->count; i++)
        next[class_of(data->label[i], labels, label_count) + 1]++;
    for (int64_t k = 0; k < label_count; k++)
        next[k + 1] += next[k];
    for (int64_t i = 0; i < rows->count; i++)
        job.source[next[class_of(data->label[i], labels, label_count)]++] = i;
    for (int64_t i = 0; i < rows->count; i++)
        job.start[i + 1] =
            job.start[i] + rows->start[job.source[i] + 1] - rows->start[job.source[i]];
    team_run(workers, copy_rows, &job);
    return (passel_data){
        .name = data->name,
        .rows = {rows->count, rows->column_count, job.start, job.column, job.value},
        .label = job.label,
        .features = data->features};
}
