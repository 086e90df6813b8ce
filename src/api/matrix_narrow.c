/* The loops run over entries and ignore the rows, so that they vectorise. The columns ascend in
 * every row if they fail to ascend only where a row starts, and counting shows that. */
#include "api/matrix_narrow.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <stdatomic.h>
#include <string.h>

/* Entries between looks at what other workers found; they stay in the first-level cache. */
enum { BLOCK = 2048, SMALLEST_PAGE = 4096 };

typedef struct {
    passel_matrix matrix;
    int worker_count;
    int32_t *column; /* NULL to keep the matrix's own */
    float *value;    /* the same, or if there are only ones */
    atomic_bool has_values, untidy;
    _Atomic int64_t descents; /* less those at the start of a row */
    int64_t *largest_columns; /* by worker */
} narrowing;

static span entries_of(const narrowing *job, int worker) {
    return span_part((span){0, matrix_entries(&job->matrix)}, worker, job->worker_count);
}

static void look_for_values(void *context, int worker) {
    narrowing *job = context;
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

static bool narrow_values(const narrowing *job, span block) {
    const passel_array values = job->matrix.values;
    float *copy = job->value;
    for (int64_t k = block.begin; copy && k < block.end; k++)
        copy[k] = (float)array_value(values, k);
    const float *value = copy ? copy : values.items;
    /* A zero makes the first term negative, and NaN or infinity the second. */
    int32_t signs = 0;
    for (int64_t k = block.begin; k < block.end; k++) {
        int32_t bits;
        memcpy(&bits, value + k, sizeof bits);
        signs |= ((bits & INT32_MAX) - 1) | (0x7f7fffff - (bits & INT32_MAX));
    }
    return signs >= 0;
}

static bool narrow_columns(const narrowing *job, span block, int64_t *descents) {
    const passel_array indices = job->matrix.inner;
    int32_t *copy = job->column, count = 0;
    uint64_t all_bits = 0;
    for (int64_t k = block.begin; copy && k < block.end; k++) {
        all_bits |= array_index(indices, k);
        copy[k] = (int32_t)array_index(indices, k);
    }
    const int32_t *column = copy ? copy : indices.items;
    for (int64_t k = block.begin + 1; k < block.end; k++)
        count += column[k] <= column[k - 1];
    *descents +=
        count + (block.begin && column[block.begin] <= array_index(indices, block.begin - 1));
    return all_bits <= INT32_MAX;
}

/* In a row that ascends, the first and the last column bound the rest. */
static bool check_row_ends(const narrowing *job, int worker, int64_t *descents) {
    const passel_array starts = job->matrix.outer, indices = job->matrix.inner;
    const span rows = span_part((span){0, job->matrix.rows}, worker, job->worker_count);
    int64_t least = 0, largest = -1;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const int64_t begin = array_index(starts, i), end = array_index(starts, i + 1);
        if (begin == end)
            continue;
        *descents -= begin && array_index(indices, begin) <= array_index(indices, begin - 1);
        least = min_of(least, array_index(indices, begin));
        largest = max_of(largest, array_index(indices, end - 1));
    }
    job->largest_columns[worker] = largest;
    return least == 0 && largest < job->matrix.columns;
}

static void narrow_part(void *context, int worker) {
    narrowing *job = context;
    const span own = entries_of(job, worker);
    int64_t descents = 0;
    bool tidy = check_row_ends(job, worker, &descents);
    for (int64_t first = own.begin; tidy && first < own.end && !job->untidy; first += BLOCK) {
        span block = {first, min_of(first + BLOCK, own.end)};
        tidy = narrow_columns(job, block, &descents) && descents <= job->matrix.rows &&
               (!job->has_values || narrow_values(job, block));
    }
    job->descents += descents;
    if (!tidy)
        job->untidy = true;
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
    if (!will_do(workers, matrix->view.inner, &matrix->inner, PASSEL_INT32)) {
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
                     .largest_columns = ARENA_ARRAY(&memory, int64_t, workers->worker_count)};
    team_run(workers, look_for_values, &job);
    const bool ready = !memory.failed && allocate_copies(workers, matrix, &copy, &job);
    if (ready)
        team_run(workers, narrow_part, &job);
    *verdict = (matrix_verdict){.tidy = ready && !job.untidy && job.descents == 0};
    for (int worker = 0; verdict->tidy && worker < job.worker_count; worker++)
        verdict->largest_column = max_of(verdict->largest_column, job.largest_columns[worker]);
    if (verdict->tidy)
        take_copies(&job, matrix, &copy);
    matrix_release(&copy);
    arena_release(&memory);
    return ready;
}
