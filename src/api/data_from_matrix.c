/* From a caller's matrix to the very rows that the reader makes of the same data. */
#include "api/matrix_exact.h"
#include "api/matrix_narrow.h"
#include "base/numbers.h"
#include "io/data.h"
#include "io/renumber.h"
#include "numa/machine.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static passel_status take_step(const team *workers, matrix_step *step, held_matrix *matrix,
                               original_matrix *original, passel_error *error) {
    held_matrix next = {{PASSEL_CSR, matrix->view.rows, matrix->view.columns}};
    passel_status status = step(workers, &matrix->view, &next, error);
    if (matrix->view.values.type == PASSEL_FLOAT64) {
        original->matrix.outer = matrix->outer;
        original->matrix.inner = matrix->inner;
    } else {
        matrix_release(matrix);
    }
    *matrix = next;
    return status;
}

/* Leaves in `original` whatever holds the float64 values, in rows. */
static passel_status make_tidy(const team *workers, held_matrix *matrix, original_matrix *original,
                               matrix_verdict *verdict, passel_error *error) {
    const bool dense = matrix_is_dense(&matrix->view);
    if (matrix->view.format != PASSEL_CSR &&
        take_step(workers, dense ? matrix_compress : matrix_transpose, matrix, original, error))
        return error->status;
    if (matrix->view.values.type == PASSEL_FLOAT64) {
        original->matrix = (held_matrix){matrix->view, .values = matrix->values};
        matrix->values = (buffer){0};
    }
    if (!matrix_narrow(workers, matrix, verdict))
        return FAIL_NO_MEMORY(error);
    original->in_order = verdict->tidy;
    if (verdict->tidy)
        return PASSEL_OK;
    if (take_step(workers, matrix_tidy, matrix, original, error))
        return error->status;
    return matrix_narrow(workers, matrix, verdict) ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

static passel_status copy_labels(const double *labels, int64_t rows, passel_data *data,
                                 passel_error *error) {
    passel_array array;
    double *copy = matrix_allocate(&data->labels, &array, PASSEL_FLOAT64, rows);
    if (!copy)
        return FAIL_NO_MEMORY(error);
    for (int64_t i = 0; i < rows; i++) {
        if (isfinite(labels[i]) && !is_label(labels[i]))
            return FAIL(error, PASSEL_BAD_DATA,
                        "the label of row %lld is too large: the limit is 3.4e38", (long long)i);
        if (!isfinite(labels[i]))
            return FAIL(error, PASSEL_BAD_DATA, "the label of row %lld is %s", (long long)i,
                        isnan(labels[i]) ? "NaN" : "infinity");
        copy[i] = labels[i] + 0.0; /* -0 is the class 0 */
    }
    data->label = copy;
    return PASSEL_OK;
}

/* Moves the matrix's memory to the data, and drops the columns that have no entry. */
static bool take_rows(const team *workers, held_matrix *matrix, matrix_verdict verdict,
                      passel_data *data) {
    const passel_matrix view = matrix->view;
    const int64_t entries = matrix_entries(&view);
    data->starts = matrix->outer;
    data->columns = matrix->inner;
    data->values = matrix->values;
    *matrix = (held_matrix){0};
    passel_array made;
    if (!data->starts.data) {
        int64_t *start = matrix_allocate(&data->starts, &made, PASSEL_INT64, view.rows + 1);
        for (int64_t i = 0; start && i <= view.rows; i++)
            start[i] = array_index(view.outer, i);
    }
    /* Pages that nothing writes take no memory. */
    if (!data->starts.data ||
        (!data->columns.data && !matrix_allocate(&data->columns, &made, PASSEL_INT32, entries)))
        return false;
    index_list indices = {.low = view.inner.items,
                          .column = data->columns.data,
                          .count = entries,
                          .largest = verdict.largest_column,
                          .origin = verdict.origin};
    bool dense = (double)verdict.largest_column <= renumber_dense_limit((double)entries);
    data->features = (dense ? renumber_dense : renumber_sparse)(workers, &indices);
    if (!data->features)
        return false;
    bool moved = data->features->count != verdict.largest_column + 1;
    data->rows = (sparse_rows){view.rows, data->features->count, data->starts.data,
                               moved ? indices.column : indices.low, view.values.items};
    return true;
}

typedef struct {
    const team *workers;
    const passel_matrix *matrix;
    const double *labels;
    passel_data *data;
} conversion;

static passel_status fill_data(void *context, passel_error *error) {
    const conversion *job = context;
    held_matrix held = {*job->matrix};
    original_matrix original = {held, .data = job->data};
    matrix_verdict verdict = {0};
    passel_status status = copy_labels(job->labels, held.view.rows, job->data, error);
    if (!status)
        status = make_tidy(job->workers, &held, &original, &verdict, error);
    if (!status && !take_rows(job->workers, &held, verdict, job->data))
        status = FAIL_NO_MEMORY(error);
    if (!status && job->matrix->values.type == PASSEL_FLOAT64 &&
        !remainders_keep(job->workers, NULL, job->data,
                         (exact_source){&original, matrix_read_exact_row, verdict.extreme}))
        status = FAIL_NO_MEMORY(error);
    matrix_release(&held);
    matrix_release(&original.matrix);
    return status;
}

passel_status passel_data_from_matrix(const passel_machine *machine, const passel_matrix *matrix,
                                      const double *labels, passel_data **data,
                                      passel_error *error) {
    *data = NULL;
    if (matrix->rows == 0)
        return FAIL(error, PASSEL_BAD_DATA, "the matrix has no rows");
    if (machine->ranks)
        return FAIL(error, PASSEL_BAD_USAGE, "ranks share files, not matrices");
    team workers;
    if (matrix_check(matrix, error) || team_start(&workers, machine, error))
        return error->status;
    held_matrix real = {*matrix};
    passel_data *made = calloc(1, sizeof *made);
    if (made)
        made->name = strdup("the data");
    conversion job = {&workers, &real.view, labels, made};
    passel_status status = made && made->name && matrix_make_real(&real)
                               ? team_keep(&workers, fill_data, &job, error)
                               : FAIL_NO_MEMORY(error);
    matrix_release(&real);
    team_stop(&workers);
    if (status)
        passel_data_free(made);
    else
        *data = made;
    return status;
}
