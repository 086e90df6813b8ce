/* CSC or COO to CSR, by a counting sort that keeps the stored order within each row. */
#include "api/matrix.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <stdatomic.h>

typedef struct {
    passel_matrix matrix;
    int worker_count;
    int part_count;     /* the first workers each take a part of the entries */
    arena_slab offsets; /* for each part and row: its count, then where in the row it writes */
    atomic_bool misplaced;
    int64_t *start;
    int32_t *column;
    void *value;
} transposition;

static passel_array rows_of_entries(const passel_matrix *matrix) {
    return matrix->format == PASSEL_COO ? matrix->outer : matrix->inner;
}

static span columns_of_part(const transposition *job, int part) {
    return span_part((span){0, job->matrix.columns}, part, job->part_count);
}

static span entries_of_part(const transposition *job, int part) {
    const passel_matrix *matrix = &job->matrix;
    if (matrix->format == PASSEL_COO)
        return span_part((span){0, matrix_entries(matrix)}, part, job->part_count);
    span columns = columns_of_part(job, part);
    return (span){array_index(matrix->outer, columns.begin),
                  array_index(matrix->outer, columns.end)};
}

static void count_part(void *context, int part) {
    transposition *job = context;
    if (part >= job->part_count)
        return;
    const passel_matrix matrix = job->matrix;
    const span entries = entries_of_part(job, part);
    int64_t *count = arena_part(job->offsets, part);
    for (int64_t k = entries.begin; k < entries.end; k++) {
        uint64_t row = array_index(rows_of_entries(&matrix), k);
        if (row >= (uint64_t)matrix.rows ||
            (matrix.format == PASSEL_COO &&
             (uint64_t)array_index(matrix.inner, k) >= (uint64_t)matrix.columns)) {
            job->misplaced = true;
            return;
        }
        count[row]++;
    }
}

static void share_rows(void *context, int worker) {
    const transposition *job = context;
    span rows = span_part((span){0, job->matrix.rows}, worker, job->worker_count);
    for (int part = 0; part < job->part_count; part++) {
        int64_t *offset = arena_part(job->offsets, part);
        for (int64_t i = rows.begin; i < rows.end; i++) {
            int64_t count = offset[i];
            offset[i] = job->start[i + 1];
            job->start[i + 1] += count;
        }
    }
}

static void move_part(void *context, int part) {
    const transposition *job = context;
    if (part >= job->part_count)
        return;
    const passel_matrix matrix = job->matrix;
    const span entries = entries_of_part(job, part);
    int64_t *offset = arena_part(job->offsets, part), column = columns_of_part(job, part).begin;
    for (int64_t k = entries.begin; k < entries.end; k++) {
        if (matrix.format == PASSEL_COO)
            column = array_index(matrix.inner, k);
        while (matrix.format == PASSEL_CSC && k == array_index(matrix.outer, column + 1))
            column++;
        int64_t row = array_index(rows_of_entries(&matrix), k);
        int64_t at = job->start[row] + offset[row]++;
        job->column[at] = (int32_t)column;
        if (matrix.values.type == PASSEL_FLOAT32)
            ((float *)job->value)[at] = (float)array_value(matrix.values, k);
        else
            ((double *)job->value)[at] = array_value(matrix.values, k);
    }
}

static passel_status run_steps(const team *workers, transposition *job, passel_error *error) {
    team_run(workers, count_part, job);
    if (job->misplaced)
        return matrix_refuse_index(&job->matrix, error);
    team_run(workers, share_rows, job);
    for (int64_t i = 0; i < job->matrix.rows; i++)
        job->start[i + 1] += job->start[i];
    team_run(workers, move_part, job);
    return PASSEL_OK;
}

passel_status matrix_transpose(const team *workers, const passel_matrix *matrix, held_matrix *next,
                               passel_error *error) {
    const int64_t rows = matrix->rows, entries = matrix_entries(matrix);
    transposition job = {
        .matrix = *matrix,
        .worker_count = workers->worker_count,
        /* The counts take at most 4 bytes an entry and 8 a row. */
        .part_count = (int)min_of(workers->worker_count, 1 + entries / 2 / (rows + 1)),
        .start = matrix_allocate(&next->outer, &next->view.outer, PASSEL_INT64, rows + 1),
        .column = matrix_allocate(&next->inner, &next->view.inner, PASSEL_INT32, entries),
        .value = matrix_allocate(&next->values, &next->view.values, matrix->values.type, entries)};
    if (!job.start || !job.column || !job.value)
        return FAIL_NO_MEMORY(error);
    arena memory = {0};
    job.offsets = arena_take_slab(&memory, job.part_count, rows, sizeof(int64_t));
    passel_status status = memory.failed ? FAIL_NO_MEMORY(error) : run_steps(workers, &job, error);
    arena_release(&memory);
    return status;
}
