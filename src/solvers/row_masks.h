/* Which columns each row has, for rows with so few gaps that it is quicker to fill those with zeros
 * than to gather and scatter. */
#ifndef PASSEL_SOLVERS_ROW_MASKS_H
#define PASSEL_SOLVERS_ROW_MASKS_H

#include "base/arena.h"
#include "base/numbers.h"
#include "base/rows.h"

enum { MOST_MASKED_COLUMNS = 8192 };

typedef struct {
    uint64_t *bits; /* `words` for each row; NULL if the rows are not of that kind */
    int64_t words, columns;
    const uint32_t *counting; /* 0, 1, 2... */
    const float *values_end;
} row_masks;

/* Check `memory->failed` afterwards. */
row_masks row_masks_start(const sparse_rows *rows, arena *memory);
/* Returns the nonzeros visited. */
int64_t row_masks_fill(const row_masks *masks, const sparse_rows *rows, span part);

#endif
