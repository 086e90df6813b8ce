#include "api/matrix_exact.h"

#include <string.h>

static int64_t index_of(const passel_data *data, int64_t entry) {
    return data->features->index[data->rows.column[entry]];
}

static void read_dense_row(const original_matrix *from, int64_t row, double *values) {
    const passel_matrix *matrix = &from->matrix.view;
    const bool by_rows = matrix->format == PASSEL_ROW_MAJOR;
    const int64_t first = by_rows ? row * matrix->columns : row, step = by_rows ? 1 : matrix->rows;
    for (int64_t k = from->data->rows.start[row]; k < from->data->rows.start[row + 1]; k++)
        *values++ = array_value(matrix->values, first + step * index_of(from->data, k));
}

/* Repeated entries add up in their stored order, as in matrix_tidy. */
static void read_untidy_row(const original_matrix *from, int64_t row, double *values) {
    const passel_matrix *matrix = &from->matrix.view;
    const int64_t first = from->data->rows.start[row], end = from->data->rows.start[row + 1];
    memset(values, 0, (end - first) * sizeof *values);
    for (int64_t k = array_index(matrix->outer, row); k < array_index(matrix->outer, row + 1);
         k++) {
        const int64_t index = array_index(matrix->inner, k);
        int64_t at = first;
        for (int64_t left = end - first; left > 0; left /= 2)
            at += index_of(from->data, at + left / 2) < index ? left - left / 2 : 0;
        if (at < end && index_of(from->data, at) == index)
            values[at - first] += array_value(matrix->values, k);
    }
}

void matrix_read_exact_row(const void *context, int64_t row, double *values) {
    const original_matrix *from = context;
    const int64_t *start = from->data->rows.start;
    if (matrix_is_dense(&from->matrix.view))
        read_dense_row(from, row, values);
    else if (!from->in_order)
        read_untidy_row(from, row, values);
    else
        for (int64_t k = start[row]; k < start[row + 1]; k++)
            *values++ = array_value(from->matrix.view.values, k);
}
