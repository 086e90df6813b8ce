/* What every kernel set starts from. */
#ifndef PASSEL_SOLVERS_KERNELS_LANES_H
#define PASSEL_SOLVERS_KERNELS_LANES_H

#include "solvers/kernels.h"

#include <string.h>

#define KERNEL_INLINE static inline __attribute__((always_inline))

/* In nonzeros. The hardware falls behind on the rows while it also fetches scattered weights. */
enum { PREFETCH_AHEAD = 384 };

/* Whether the columns are consecutive, as in dense data. Looks at the near end first, so that a
 * sparse row does not wait for its far end to arrive from memory. */
KERNEL_INLINE bool has_no_gaps(const sparse_row *row) {
    return row->length >= 8 && row->column[7] - row->column[0] == 7 &&
           row->column[row->length - 1] - row->column[0] == row->length - 1;
}

/* The loops over many rows are compiled for each of these. The last goes through the kernels'
 * calls, and serves every rarer case. */
typedef enum { ROWS_OF_ONES, ROWS_OF_VALUES, ROWS_BY_CALLS } row_handling;

/* Two columns from one load: the sparse loops are bound by their loads. */
typedef struct {
    size_t first, second;
} column_pair;

KERNEL_INLINE column_pair pair_at(const uint32_t *column) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
    uint64_t both;
    memcpy(&both, column, sizeof both);
    return (column_pair){(uint32_t)both, both >> 32};
#else
    return (column_pair){column[0], column[1]};
#endif
}

#endif
