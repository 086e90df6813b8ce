/* Finds the float64 values of finished rows in the matrix that they were made from. */
#ifndef PASSEL_API_MATRIX_EXACT_H
#define PASSEL_API_MATRIX_EXACT_H

#include "api/matrix.h"
#include "io/remainders.h"

typedef struct {
    held_matrix matrix; /* dense or CSR */
    bool in_order;      /* its values are those of the rows, one for one */
    const passel_data *data;
} original_matrix;

/* An exact_source's read_row, for an original_matrix. */
void matrix_read_exact_row(const void *context, int64_t row, double *values);

#endif
