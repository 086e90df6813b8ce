#include "io/data_adopt.h"

typedef struct {
    const int64_t *from;
    int64_t *to;
    int64_t count, less;
    int worker_count;
} copying;

static void copy_part(void *context, int worker) {
    const copying job = *(copying *)context;
    const span own = span_part((span){0, job.count}, worker, job.worker_count);
    for (int64_t i = own.begin; i < own.end; i++)
        job.to[i] = job.from[i] - job.less;
}

/* The starts of some rows, counted from the first of them; in `room` if that changes them. */
static const int64_t *rebased(const team *workers, const int64_t *start, span own, int64_t *room) {
    if (!own.begin)
        return start;
    copying job = {start + own.begin, room, span_size(own) + 1, start[own.begin],
                   workers->worker_count};
    team_run(workers, copy_part, &job);
    return room;
}

static sparse_rows own_rows(const team *workers, const converted_rows *file, int64_t *room) {
    const sparse_rows *all = &file->rows;
    const span own = file->own;
    const int64_t first = all->start[own.begin];
    sparse_rows rows = {span_size(own), all->column_count, rebased(workers, all->start, own, room),
                        all->column + first, all->value ? all->value + first : NULL};
    const row_remainders *small = &all->remainders;
    if (small->start)
        rows.remainders = (row_remainders){
            rebased(workers, small->start, own, own.begin ? room + rows.count + 1 : NULL),
            small->column + small->start[own.begin], small->value + small->start[own.begin]};
    return rows;
}

bool data_adopt(const team *workers, converted_rows *file, passel_data *data) {
    const sparse_rows *all = &file->rows;
    const span own = file->own;
    const int64_t starts = (span_size(own) + 1) * (all->remainders.start ? 2 : 1);
    data->own_starts.huge_pages = true;
    /* Models share the table, and outlive the image. */
    data->features = features_create(all->column_count);
    if (!data->features || (own.begin && !BUFFER_RESERVE(&data->own_starts, int64_t, starts)))
        return false;
    team_run(workers, copy_part,
             &(copying){file->index, data->features->index, all->column_count, 0,
                        workers->worker_count});
    data->rows = own_rows(workers, file, data->own_starts.data);
    data->label = file->label + own.begin;
    data->keeps_digits &= file->keeps_digits;
    data->low = data->keeps_digits && file->low ? file->low + all->start[own.begin] : NULL;
    data->rows_before = own.begin;
    data->rows_elsewhere = all->count - data->rows.count;
    data->nonzeros_elsewhere = file->nonzeros - rows_nonzeros(&data->rows);
    data->image = file->image;
    file->image = NULL;
    return true;
}
