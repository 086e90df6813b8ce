#ifndef PASSEL_BASE_ROWS_H
#define PASSEL_BASE_ROWS_H

#include <stdint.h>

/* A sparse matrix by rows. Row i is entries start[i] to start[i + 1] - 1, with its columns strictly
 * ascending and its values finite and nonzero. */
typedef struct {
    int64_t count;
    int64_t column_count; /* below 2^31 - 1, so that a vector gather can take a column */
    const int64_t *start;
    const uint32_t *column;
    const float *value; /* NULL when every value is 1 */
} sparse_rows;

static inline int64_t rows_nonzeros(const sparse_rows *rows) {
    return rows->start[rows->count];
}

#endif
