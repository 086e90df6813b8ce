/* The quick way from CSR to rows, for a matrix that needs no tidying. */
#ifndef PASSEL_API_MATRIX_NARROW_H
#define PASSEL_API_MATRIX_NARROW_H

#include "api/matrix.h"

typedef struct {
    bool tidy;              /* as matrix_tidy would leave it; if not, the matrix is unchanged */
    bool extreme;           /* it may have a value for which is_extreme holds */
    int64_t origin;         /* has been taken off every column */
    int64_t largest_column; /* after that */
} matrix_verdict;

/* Gives a tidy matrix 32-bit columns and float32 values, or no values if all are 1. It keeps the
 * caller's arrays where they will do. False without memory. */
bool matrix_narrow(const team *workers, held_matrix *matrix, matrix_verdict *verdict);

#endif
