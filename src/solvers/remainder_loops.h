/* What a float64 pass adds for the remainders of the rows. They are few, so the loops are plain. */
#ifndef PASSEL_SOLVERS_REMAINDER_LOOPS_H
#define PASSEL_SOLVERS_REMAINDER_LOOPS_H

#include "base/rows.h"

#include <stddef.h>

typedef struct {
    const uint32_t *column;
    const double *value;
    int64_t length;
} remainder_row;

static inline remainder_row remainders_at(const sparse_rows *rows, int64_t i) {
    const row_remainders *all = &rows->remainders;
    if (!all->start)
        return (remainder_row){NULL, NULL, 0};
    return (remainder_row){all->column + all->start[i], all->value + all->start[i],
                           all->start[i + 1] - all->start[i]};
}

static inline double remainders_dot(remainder_row row, const double *vector) {
    double sum = 0;
    for (int64_t k = 0; k < row.length; k++)
        sum += row.value[k] * vector[row.column[k]];
    return sum;
}

#endif
