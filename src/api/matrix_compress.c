/* Dense to CSR, in two passes: count each row's nonzeros, then copy them. */
#include "api/matrix.h"

#include "base/numbers.h"

#include <string.h>

/* A tile spans whole cache lines in either order, and fits the first-level cache. */
enum { TILE_ROWS = 16, TILE_COLUMNS = 256 };

typedef struct {
    passel_matrix matrix;
    int worker_count;
    int64_t *start;
    int32_t *column; /* NULL while counting */
    float *value;
} compression;

typedef struct {
    span rows, columns;
    float value[TILE_ROWS][TILE_COLUMNS];
} tile;

static inline float value_of(passel_array values, int64_t k, bool careful) {
    return careful ? narrowed(array_value(values, k)) : (float)array_value(values, k);
}

__attribute__((always_inline)) static inline void load_tile(const passel_matrix *matrix, tile *part,
                                                            bool careful) {
    const passel_array values = matrix->values;
    const int64_t height = span_size(part->rows), width = span_size(part->columns);
    const int64_t top = part->rows.begin, left = part->columns.begin;
    if (matrix->format == PASSEL_ROW_MAJOR) {
        for (int64_t i = 0; i < height; i++)
            for (int64_t j = 0, first = (top + i) * matrix->columns + left; j < width; j++)
                part->value[i][j] = value_of(values, first + j, careful);
        return;
    }
    for (int64_t j = 0; j < width; j++)
        for (int64_t i = 0, first = (left + j) * matrix->rows + top; i < height; i++)
            part->value[i][j] = value_of(values, first + i, careful);
}

static void count_band(const compression *job, span rows) {
    const passel_matrix matrix = job->matrix;
    double count[TILE_ROWS] = {0};
    if (matrix.format == PASSEL_ROW_MAJOR) {
        double sum = 0;
#pragma omp simd reduction(+ : sum)
        for (int64_t k = rows.begin * matrix.columns; k < rows.end * matrix.columns; k++)
            sum += array_value(matrix.values, k) != 0 ? 1.0 : 0.0;
        count[0] = sum;
    }
    for (int64_t j = 0; matrix.format != PASSEL_ROW_MAJOR && j < matrix.columns; j++)
        for (int64_t i = 0, first = j * matrix.rows + rows.begin; i < span_size(rows); i++)
            count[i] += array_value(matrix.values, first + i) != 0 ? 1.0 : 0.0;
    for (int64_t i = 0; i < span_size(rows); i++)
        job->start[rows.begin + i + 1] = (int64_t)count[i];
}

/* Without a branch: a zero is written too, and then overwritten. Returns the next position. */
static int64_t copy_nonzeros(const compression *job, const float *value, span columns, int64_t at,
                             int64_t end) {
    for (int64_t j = 0; j < span_size(columns) && at < end; j++) {
        job->column[at] = (int32_t)(columns.begin + j);
        job->value[at] = value[j];
        at += value[j] != 0;
    }
    return at;
}

/* False if a row came out short, because a value rounded to 0. None does if `careful`. */
__attribute__((always_inline)) static inline bool copy_band(const compression *job, span rows,
                                                            bool careful) {
    tile part;
    const int64_t *start = job->start + rows.begin;
    int64_t next[TILE_ROWS];
    memcpy(next, start, span_size(rows) * sizeof *next);
    for (int64_t left = 0; left < job->matrix.columns; left += TILE_COLUMNS) {
        part.rows = rows;
        part.columns = (span){left, min_of(left + TILE_COLUMNS, job->matrix.columns)};
        load_tile(&job->matrix, &part, careful);
        for (int64_t i = 0; i < span_size(rows); i++)
            next[i] = copy_nonzeros(job, part.value[i], part.columns, next[i], start[i + 1]);
    }
    return !memcmp(next, start + 1, span_size(rows) * sizeof *next);
}

static void compress_band(const compression *job, span rows) {
    if (!job->column)
        count_band(job, rows);
    else if (!copy_band(job, rows, false))
        copy_band(job, rows, true);
}

static void compress_part(void *context, int worker) {
    const compression job = *(compression *)context;
    /* A row at a time is the order of the memory, which the processor fetches ahead. */
    const int64_t height = job.matrix.format == PASSEL_ROW_MAJOR ? 1 : TILE_ROWS;
    span own = span_part((span){0, job.matrix.rows}, worker, job.worker_count);
    for (int64_t top = own.begin; top < own.end; top += height)
        compress_band(&job, (span){top, min_of(top + height, own.end)});
}

passel_status matrix_compress(const team *workers, const passel_matrix *matrix, held_matrix *next,
                              passel_error *error) {
    const int64_t rows = matrix->rows;
    compression job = {*matrix, workers->worker_count,
                       matrix_allocate(&next->outer, &next->view.outer, PASSEL_INT64, rows + 1)};
    if (!job.start)
        return FAIL_NO_MEMORY(error);
    team_run(workers, compress_part, &job);
    for (int64_t i = 0; i < rows; i++)
        job.start[i + 1] += job.start[i];
    job.column = matrix_allocate(&next->inner, &next->view.inner, PASSEL_INT32, job.start[rows]);
    job.value = matrix_allocate(&next->values, &next->view.values, PASSEL_FLOAT32, job.start[rows]);
    if (!job.column || !job.value)
        return FAIL_NO_MEMORY(error);
    team_run(workers, compress_part, &job);
    return PASSEL_OK;
}
