/* Margins and probabilities of a caller's matrix, read where it lies and in its own precision. */
#include "api/matrix.h"
#include "api/predict_row.h"
#include "base/numbers.h"

#include <math.h>
#include <stdatomic.h>

/* Of a column-major matrix: their margins stay in the cache while the columns pass. */
enum { BAND_ROWS = 512 };
enum { GROUP_VECTORS = 4 };

typedef struct {
    passel_matrix matrix;
    passel_weights weights;
    double *margins;
    int worker_count;
    atomic_bool misplaced;
} scoring;

static const double *vector_of(const scoring *job, int64_t vector) {
    return job->weights.weights + vector * job->weights.columns;
}

/* For `count` vectors from `first` on. Inlined with a constant count, it keeps their sums in
 * registers. False at an index out of range, like the other sparse loop. */
static inline __attribute__((always_inline)) bool add_sparse_group(const scoring *job, span rows,
                                                                   int64_t first, int count) {
    const passel_array starts = job->matrix.outer, indices = job->matrix.inner;
    const passel_array values = job->matrix.values;
    const int64_t vectors = job->weights.vectors, columns = job->matrix.columns;
    const double *weight = vector_of(job, first);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double dot[GROUP_VECTORS] = {0};
        for (int64_t k = array_index(starts, i), end = array_index(starts, i + 1); k < end; k++) {
            const uint64_t column = array_index(indices, k);
            if (column >= (uint64_t)columns)
                return false;
            for (int member = 0; member < count; member++)
                dot[member] += weight[member * columns + column] * array_value(values, k);
        }
        for (int member = 0; member < count; member++)
            job->margins[i * vectors + first + member] += dot[member];
    }
    return true;
}

/* A few vectors at a time, so that their weights stay in the cache while the rows pass. */
static bool add_sparse_rows(const scoring *job, span rows) {
    int64_t vector = 0;
    for (; vector + GROUP_VECTORS <= job->weights.vectors; vector += GROUP_VECTORS)
        if (!add_sparse_group(job, rows, vector, GROUP_VECTORS))
            return false;
    for (; vector < job->weights.vectors; vector++)
        if (!add_sparse_group(job, rows, vector, 1))
            return false;
    return true;
}

static bool add_scattered_entries(const scoring *job) {
    const passel_matrix matrix = job->matrix;
    const int64_t vectors = job->weights.vectors, entries = matrix_entries(&matrix);
    const passel_array rows = matrix.format == PASSEL_COO ? matrix.outer : matrix.inner;
    for (int64_t k = 0, column = 0; k < entries; k++) {
        if (matrix.format == PASSEL_COO)
            column = array_index(matrix.inner, k);
        while (matrix.format == PASSEL_CSC && k == array_index(matrix.outer, column + 1))
            column++;
        const uint64_t row = array_index(rows, k);
        if (row >= (uint64_t)matrix.rows || (uint64_t)column >= (uint64_t)matrix.columns)
            return false;
        for (int64_t vector = 0; vector < vectors; vector++)
            job->margins[row * vectors + vector] +=
                vector_of(job, vector)[column] * array_value(matrix.values, k);
    }
    return true;
}

/* In separate sums, which the compiler may keep in vector registers. */
static double dense_dot(passel_array values, int64_t first, const double *weight, int64_t count) {
    enum { SUMS = 8 };
    double sum[SUMS] = {0}, total = 0;
    int64_t j = 0;
    for (; j + SUMS <= count; j += SUMS)
        for (int lane = 0; lane < SUMS; lane++)
            sum[lane] += weight[j + lane] * array_value(values, first + j + lane);
    for (; j < count; j++)
        total += weight[j] * array_value(values, first + j);
    for (int lane = 0; lane < SUMS; lane++)
        total += sum[lane];
    return total;
}

static void add_dense_rows(const scoring *job, span rows) {
    const int64_t vectors = job->weights.vectors, columns = job->matrix.columns;
    for (int64_t i = rows.begin; i < rows.end; i++)
        for (int64_t vector = 0; vector < vectors; vector++)
            job->margins[i * vectors + vector] +=
                dense_dot(job->matrix.values, i * columns, vector_of(job, vector), columns);
}

static void add_band(const scoring *job, span rows, int64_t vector) {
    const passel_array values = job->matrix.values;
    double dot[BAND_ROWS] = {0};
    for (int64_t j = 0; j < job->matrix.columns; j++) {
        const double weight = vector_of(job, vector)[j];
        for (int64_t i = 0, first = j * job->matrix.rows + rows.begin; i < span_size(rows); i++)
            dot[i] += weight * array_value(values, first + i);
    }
    for (int64_t i = 0; i < span_size(rows); i++)
        job->margins[(rows.begin + i) * job->weights.vectors + vector] += dot[i];
}

static void add_dense_columns(const scoring *job, span rows) {
    for (int64_t top = rows.begin; top < rows.end; top += BAND_ROWS)
        for (int64_t vector = 0; vector < job->weights.vectors; vector++)
            add_band(job, (span){top, min_of(top + BAND_ROWS, rows.end)}, vector);
}

static void score_part(void *context, int worker) {
    scoring *job = context;
    const span rows = span_part((span){0, job->matrix.rows}, worker, job->worker_count);
    const int64_t vectors = job->weights.vectors;
    for (int64_t vector = 0; vector < vectors; vector++)
        for (int64_t i = rows.begin; i < rows.end; i++)
            job->margins[i * vectors + vector] = job->weights.intercepts[vector];
    if (job->matrix.format == PASSEL_ROW_MAJOR)
        add_dense_rows(job, rows);
    else if (job->matrix.format == PASSEL_COLUMN_MAJOR)
        add_dense_columns(job, rows);
    else if (job->matrix.format == PASSEL_CSR ? !add_sparse_rows(job, rows)
                                              : !add_scattered_entries(job))
        job->misplaced = true;
}

/* NaN and infinity reach the margin whatever their weight, so the values need no pass of their own.
 */
static passel_status check_margins(const scoring *job, passel_error *error) {
    if (job->misplaced)
        return matrix_refuse_index(&job->matrix, error);
    for (int64_t k = 0; k < job->matrix.rows * job->weights.vectors; k++)
        if (!isfinite(job->margins[k]))
            return FAIL(error, PASSEL_BAD_DATA,
                        "row %lld of the matrix holds NaN or infinity, or its margin overflows",
                        (long long)(k / job->weights.vectors));
    return PASSEL_OK;
}

static passel_status score_matrix(const passel_machine *machine, const passel_weights *weights,
                                  const passel_matrix *matrix, double *margins,
                                  passel_error *error) {
    scoring job = {*matrix, *weights, margins, 1};
    if (machine && matrix->format != PASSEL_CSC && matrix->format != PASSEL_COO) {
        team workers;
        if (team_start(&workers, machine, error))
            return error->status;
        job.worker_count = workers.worker_count;
        team_run(&workers, score_part, &job);
        team_stop(&workers);
    } else {
        score_part(&job, 0);
    }
    return check_margins(&job, error);
}

passel_status passel_predict_matrix(const passel_machine *machine, const passel_weights *weights,
                                    const passel_matrix *matrix, double *margins,
                                    passel_error *error) {
    if (matrix_check(matrix, error))
        return error->status;
    if (matrix->columns != weights->columns)
        return FAIL(error, PASSEL_BAD_DATA, "the matrix has %lld columns, and the weights %lld",
                    (long long)matrix->columns, (long long)weights->columns);
    held_matrix real = {*matrix};
    passel_status status = matrix_make_real(&real)
                               ? score_matrix(machine, weights, &real.view, margins, error)
                               : FAIL_NO_MEMORY(error);
    matrix_release(&real);
    return status;
}

void passel_probabilities(const double *margins, int64_t rows, int64_t vectors,
                          double *probabilities) {
    for (int64_t i = 0; vectors == 1 && i < rows; i++) {
        const double odds = exp(-fabs(margins[i])), likelier = 1 / (1 + odds);
        probabilities[2 * i + (margins[i] > 0)] = likelier;
        probabilities[2 * i + (margins[i] <= 0)] = odds * likelier;
    }
    for (int64_t i = 0; vectors > 1 && i < rows; i++) {
        const double *own = margins + i * vectors;
        int32_t best = 0;
        for (int32_t k = 1; k < vectors; k++)
            best = own[k] > own[best] ? k : best;
        predict_probabilities(own, vectors, best, probabilities + i * vectors);
    }
}
