/* The loops run over entries and ignore the rows, so that they vectorise. The columns ascend in
 * every row if they fail to ascend only where a row starts, and counting shows that. */
#include "api/matrix_narrow.h"

#include "base/arena.h"
#include "base/numbers.h"
#include "io/low_parts.h"
#include "io/renumber.h"

#include <stdatomic.h>
#include <string.h>

/* The loops take short turns, so that the columns and the values stream from memory together. */
enum { BLOCK = 128, SMALLEST_PAGE = 4096 };

typedef struct {
    passel_matrix matrix;
    int worker_count;
    passel_indices *ends; /* by worker: the least of its rows' first columns, and so on */
    matrix_verdict verdict;
    int32_t *column; /* NULL to keep the matrix's own */
    float *value;    /* the same, or if there are only ones */
    atomic_bool has_values, untidy, extreme;
    _Atomic int64_t descents; /* less those at the start of a row */
} narrowing;

static span entries_of(const narrowing *job, int worker) {
    return span_part((span){0, matrix_entries(&job->matrix)}, worker, job->worker_count);
}

static void look_for_values(narrowing *job, int worker) {
    const passel_array values = job->matrix.values;
    const span own = entries_of(job, worker);
    for (int64_t first = own.begin; first < own.end && !job->has_values; first += BLOCK) {
        uint64_t differences = 0;
        for (int64_t k = first, end = min_of(first + BLOCK, own.end); k < end; k++) {
            double difference = array_value(values, k) - 1;
            uint64_t bits;
            memcpy(&bits, &difference, sizeof bits);
            differences |= bits;
        }
        if (differences)
            job->has_values = true;
    }
}

/* In a row that ascends, the first and the last column bound the rest. */
static void survey_part(void *context, int worker) {
    narrowing *job = context;
    const passel_array starts = job->matrix.outer, indices = job->matrix.inner;
    const span rows = span_part((span){0, job->matrix.rows}, worker, job->worker_count);
    passel_indices ends = {INT64_MAX, -1};
    int64_t descents = 0;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const int64_t begin = array_index(starts, i), end = array_index(starts, i + 1);
        if (begin == end)
            continue;
        descents += begin && array_index(indices, begin) <= array_index(indices, begin - 1);
        ends.least = min_of(ends.least, array_index(indices, begin));
        ends.largest = max_of(ends.largest, array_index(indices, end - 1));
    }
    job->ends[worker] = ends;
    job->descents -= descents;
    look_for_values(job, worker);
}

static inline int32_t size_bits(float value) {
    int32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits & INT32_MAX;
}

/* Whether all round to a size strictly between two bounds, which NaN does not. */
static inline bool copy_between(passel_array values, span block, float *copy, float least,
                                float most) {
    int32_t signs = 0;
    for (int64_t k = block.begin; k < block.end; k++) {
        const float value = (float)array_value(values, k);
        signs |= (size_bits(value) - (size_bits(least) + 1)) |
                 ((size_bits(most) - 1) - size_bits(value));
        if (copy)
            copy[k] = value;
    }
    return signs >= 0;
}

static bool narrow_values(narrowing *job, span block) {
    if (!job->extreme && copy_between(job->matrix.values, block, job->value, FLT_MIN, LARGE_VALUE))
        return true;
    if (!job->extreme)
        job->extreme = true;
    return copy_between(job->matrix.values, block, job->value, 0, INFINITY);
}

static bool narrow_columns(const narrowing *job, span block, int64_t *descents) {
    const passel_array indices = job->matrix.inner;
    const uint32_t origin = (uint32_t)job->verdict.origin;
    int32_t *copy = job->column, count = 0;
    uint64_t all_bits = 0;
    for (int64_t k = block.begin; copy && k < block.end; k++) {
        all_bits |= array_index(indices, k);
        copy[k] = (int32_t)((uint32_t)array_index(indices, k) - origin);
    }
    const int32_t *column = copy ? copy : indices.items;
    for (int64_t k = block.begin + 1; k < block.end; k++)
        count += column[k] <= column[k - 1];
    const int64_t first = block.begin;
    *descents += count + (first && array_index(indices, first) <= array_index(indices, first - 1));
    return all_bits <= INT32_MAX;
}

static void narrow_part(void *context, int worker) {
    narrowing *job = context;
    const span own = entries_of(job, worker);
    int64_t descents = 0;
    for (int64_t first = own.begin; first < own.end && !job->untidy; first += BLOCK) {
        span block = {first, min_of(first + BLOCK, own.end)};
        if (!narrow_columns(job, block, &descents) || descents > job->matrix.rows ||
            (job->has_values && !narrow_values(job, block)))
            job->untidy = true;
    }
    job->descents += descents;
}

/* Columns that will be renumbered must be copied anyway. Those of a file that counts from 1 need
 * nothing more, if the copy counts from the least. */
static void judge_ends(narrowing *job, bool callers) {
    passel_indices all = job->ends[0];
    for (int worker = 1; worker < job->worker_count; worker++)
        all = (passel_indices){min_of(all.least, job->ends[worker].least),
                               max_of(all.largest, job->ends[worker].largest)};
    job->untidy = all.least < 0 || all.largest >= job->matrix.columns;
    bool dense = (double)all.largest <= renumber_dense_limit((double)matrix_entries(&job->matrix));
    job->verdict.origin =
        callers && dense && !job->untidy && all.least <= all.largest ? all.least : 0;
    job->verdict.largest_column = max_of(0, all.largest - job->verdict.origin);
}

/* The slack after a caller's array is surely readable only within its last page. And with several
 * domains training moves the pages of the rows, which it may not do to the caller's. */
static bool will_do(const team *workers, passel_array array, const buffer *own, passel_type type) {
    uintptr_t end = (uintptr_t)array.items + array.count * array_item_bytes(type);
    return array.type == type && (own->data || (workers->layout->domain_count == 1 && array.count &&
                                                -end % SMALLEST_PAGE >= BUFFER_SLACK));
}

static bool allocate_copies(const team *workers, const held_matrix *matrix, held_matrix *copy,
                            narrowing *job) {
    const int64_t entries = matrix_entries(&matrix->view);
    if (job->verdict.origin ||
        !will_do(workers, matrix->view.inner, &matrix->inner, PASSEL_INT32)) {
        job->column = matrix_allocate(&copy->inner, &copy->view.inner, PASSEL_INT32, entries);
        if (!job->column)
            return false;
    }
    if (!job->has_values || will_do(workers, matrix->view.values, &matrix->values, PASSEL_FLOAT32))
        return true;
    job->value = matrix_allocate(&copy->values, &copy->view.values, PASSEL_FLOAT32, entries);
    return job->value;
}

static void swap_buffers(buffer *first, buffer *second) {
    buffer held = *first;
    *first = *second;
    *second = held;
}

/* Leaves in `copy` whatever is no longer needed. */
static void take_copies(const narrowing *job, held_matrix *matrix, held_matrix *copy) {
    if (job->column) {
        matrix->view.inner = copy->view.inner;
        swap_buffers(&matrix->inner, &copy->inner);
    }
    if (job->value || !job->has_values) {
        matrix->view.values = copy->view.values;
        swap_buffers(&matrix->values, &copy->values);
    }
}

bool matrix_narrow(const team *workers, held_matrix *matrix, matrix_verdict *verdict) {
    arena memory = {0};
    held_matrix copy = {0};
    narrowing job = {.matrix = matrix->view,
                     .worker_count = workers->worker_count,
                     .ends = ARENA_ARRAY(&memory, passel_indices, workers->worker_count)};
    if (job.ends) {
        team_run(workers, survey_part, &job);
        judge_ends(&job, !matrix->inner.data);
    }
    const bool ready = job.ends && allocate_copies(workers, matrix, &copy, &job);
    if (ready)
        team_run(workers, narrow_part, &job);
    *verdict = job.verdict;
    verdict->extreme = job.extreme;
    verdict->tidy = ready && !job.untidy && job.descents == 0;
    if (verdict->tidy)
        take_copies(&job, matrix, &copy);
    matrix_release(&copy);
    arena_release(&memory);
    return ready;
}
