#ifndef PASSEL_BASE_ROWS_H
#define PASSEL_BASE_ROWS_H

#include "base/numbers.h"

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

/* The first of some rows, or their end, that has at least this much work before it. An entry is one
 * unit of work, and a row `row_cost` more. */
static inline int64_t rows_first_from(const int64_t *start, span rows, int64_t row_cost,
                                      int64_t work) {
    while (rows.begin < rows.end) {
        int64_t middle = rows.begin + span_size(rows) / 2;
        if (start[middle] + row_cost * middle < work)
            rows.begin = middle + 1;
        else
            rows.end = middle;
    }
    return rows.begin;
}

#endif
