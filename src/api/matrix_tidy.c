/* Sorts the rows of a CSR matrix, adds up repeated entries, drops zeros, and words what is wrong.
 */
#include "api/matrix.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "io/sort.h"

#include <math.h>
#include <string.h>

/* A key is an entry's column above its position in the row. */
enum { COLUMN_SHIFT = 32, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, RADIX_FROM_LENGTH = 48 };

typedef enum { FINE, NO_MEMORY, BAD_INDEX, NOT_A_NUMBER, TOO_LARGE } fault_kind;

/* A worker packs its rows from where the first of them started. */
typedef struct {
    span rows, entries;
    fault_kind fault;
    int64_t fault_row, fault_column;
} packed_run;

typedef struct {
    passel_matrix matrix;
    int worker_count;
    packed_run *runs;
    int64_t *start;
    int32_t *column;
    float *value;
} tidying;

/* Text vectorisers leave every row unsorted, and this is several times quicker than comparing.
 * Returns whichever half of `keys` holds the result. */
static uint64_t *sort_by_digits(uint64_t *keys, int64_t count, int64_t columns) {
    uint64_t *other = keys + count;
    for (int shift = 0; (columns - 1) >> shift; shift += DIGIT_BITS) {
        uint32_t next[DIGITS + 1] = {0};
        for (int64_t k = 0; k < count; k++)
            next[(keys[k] >> (COLUMN_SHIFT + shift)) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (int64_t k = 0; k < count; k++)
            other[next[(keys[k] >> (COLUMN_SHIFT + shift)) % DIGITS]++] = keys[k];
        uint64_t *sorted = other;
        other = keys;
        keys = sorted;
    }
    return keys;
}

/* NULL if an index is out of range. `keys` has room for the entries twice. */
static const uint64_t *sorted_keys(const passel_matrix *matrix, span entries, uint64_t *keys) {
    const passel_array indices = matrix->inner;
    const int64_t count = span_size(entries);
    bool in_range = true, sorted = true;
    for (int64_t k = 0; k < count; k++) {
        uint64_t column = array_index(indices, entries.begin + k);
        in_range &= column < (uint64_t)matrix->columns;
        keys[k] = column << COLUMN_SHIFT | k;
        sorted &= k == 0 || keys[k - 1] < keys[k];
    }
    if (!in_range)
        return NULL;
    if (!sorted && count >= RADIX_FROM_LENGTH)
        return sort_by_digits(keys, count, matrix->columns);
    if (!sorted)
        sort_keys(keys, count);
    return keys;
}

static fault_kind pack_row(const tidying *job, span entries, buffer *scratch, packed_run *run) {
    const int64_t count = span_size(entries);
    if (count > UINT32_MAX || !BUFFER_RESERVE(scratch, uint64_t, 2 * count) || !scratch->data)
        return NO_MEMORY;
    const uint64_t *key = sorted_keys(&job->matrix, entries, scratch->data);
    if (!key)
        return BAD_INDEX;
    for (const uint64_t *end = key + count; key < end;) {
        const uint64_t column = *key >> COLUMN_SHIFT;
        double sum = 0;
        for (; key < end && *key >> COLUMN_SHIFT == column; key++)
            sum += array_value(job->matrix.values, entries.begin + (uint32_t)*key);
        const float value = narrowed(sum);
        if (!isfinite(value)) {
            run->fault_column = (int64_t)column;
            return isnan(value) ? NOT_A_NUMBER : TOO_LARGE;
        }
        job->column[run->entries.end] = (int32_t)column;
        job->value[run->entries.end] = value;
        run->entries.end += value != 0;
    }
    return FINE;
}

static void pack_part(void *context, int worker) {
    const tidying job = *(tidying *)context;
    const passel_array starts = job.matrix.outer;
    packed_run run = {span_part((span){0, job.matrix.rows}, worker, job.worker_count)};
    run.entries.begin = run.entries.end = array_index(starts, run.rows.begin);
    buffer scratch = {0};
    for (int64_t i = run.rows.begin; i < run.rows.end && !run.fault; i++) {
        span entries = {array_index(starts, i), array_index(starts, i + 1)};
        run.fault = pack_row(&job, entries, &scratch, &run);
        run.fault_row = i;
        job.start[i + 1] = run.entries.end;
    }
    buffer_release(&scratch);
    job.runs[worker] = run;
}

static passel_status report(const tidying *job, const packed_run *run, passel_error *error) {
    if (run->fault == NO_MEMORY)
        return FAIL_NO_MEMORY(error);
    if (run->fault == BAD_INDEX)
        return matrix_refuse_index(&job->matrix, error);
    return FAIL(error, PASSEL_BAD_DATA, "the matrix holds %s at row %lld, column %lld",
                run->fault == NOT_A_NUMBER ? "NaN" : "infinity or a value too large for float32",
                (long long)run->fault_row, (long long)run->fault_column);
}

static passel_status join_runs(const tidying *job, passel_error *error) {
    for (const packed_run *run = job->runs; run < job->runs + job->worker_count; run++) {
        if (run->fault)
            return report(job, run, error);
        const int64_t from = run->entries.begin, to = job->start[run->rows.begin];
        if (from == to)
            continue;
        memmove(job->column + to, job->column + from, span_size(run->entries) * sizeof(int32_t));
        memmove(job->value + to, job->value + from, span_size(run->entries) * sizeof(float));
        for (int64_t i = run->rows.begin; i < run->rows.end; i++)
            job->start[i + 1] -= from - to;
    }
    return PASSEL_OK;
}

passel_status matrix_tidy(const team *workers, const passel_matrix *matrix, held_matrix *next,
                          passel_error *error) {
    const int64_t entries = matrix_entries(matrix);
    arena memory = {0};
    tidying job = {*matrix,
                   workers->worker_count,
                   ARENA_ARRAY(&memory, packed_run, workers->worker_count),
                   matrix_allocate(&next->outer, &next->view.outer, PASSEL_INT64, matrix->rows + 1),
                   matrix_allocate(&next->inner, &next->view.inner, PASSEL_INT32, entries),
                   matrix_allocate(&next->values, &next->view.values, PASSEL_FLOAT32, entries)};
    bool ready = job.runs && job.start && job.column && job.value;
    if (ready)
        team_run(workers, pack_part, &job);
    passel_status status = ready ? join_runs(&job, error) : FAIL_NO_MEMORY(error);
    arena_release(&memory);
    return status;
}
