#ifndef PASSEL_BASE_ROWS_H
#define PASSEL_BASE_ROWS_H

#include <stdint.h>

/* What float32 leaves out of the few columns that it would erase: an entry's exact value is its
 * float32 value plus its remainder, without rounding. Laid out like the rows. Each remainder is
 * finite and nonzero, and belongs to an entry of its row. */
typedef struct {
    const int64_t *start; /* NULL if there are none, on any rank */
    const uint32_t *column;
    const double *value;
} row_remainders;

/* A sparse matrix by rows. Row i is entries start[i] to start[i + 1] - 1, with its columns strictly
 * ascending and its values finite. Only an entry that has a remainder can have the value 0. */
typedef struct {
    int64_t count;
    int64_t column_count; /* below 2^31 - 1, so that a vector gather can take a column */
    const int64_t *start;
    const uint32_t *column;
    const float *value; /* NULL when every value is 1 */
    row_remainders remainders;
} sparse_rows;

static inline int64_t rows_nonzeros(const sparse_rows *rows) {
    return rows->start[rows->count];
}

static inline int64_t rows_remainder_count(const sparse_rows *rows) {
    return rows->remainders.start ? rows->remainders.start[rows->count] : 0;
}

#endif
