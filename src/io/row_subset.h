/* Copies of chosen rows' remainders, for those who reorder or merge rows. */
#ifndef PASSEL_IO_ROW_SUBSET_H
#define PASSEL_IO_ROW_SUBSET_H

#include "base/arena.h"
#include "base/rows.h"

/* Of the rows that `source` lists, each at most once. Check `memory->failed` afterwards. */
row_remainders remainders_of_rows(const sparse_rows *rows, const int64_t *source, int64_t count,
                                  arena *memory);

#endif
