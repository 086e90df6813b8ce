/* Finds, from a sample of the rows, the columns whose values lie too close together for float32:
 * close to each other, or to those of one other column. docs/accuracy.md has the rule. */
#ifndef PASSEL_IO_CROWDING_H
#define PASSEL_IO_CROWDING_H

#include "base/arena.h"
#include "base/rows.h"

/* Where the exact values of some rows come from. */
typedef struct {
    const void *context;
    /* One for each entry of the row. On any worker. */
    void (*read_row)(const void *context, int64_t row, double *values);
    bool has_extreme_values; /* or may have: see is_extreme */
} exact_source;

typedef struct {
    uint32_t *crowded, *spread; /* the sample says too little of any other column */
    int64_t crowded_count, spread_count;
} column_survey;

/* Check `memory->failed` afterwards. */
column_survey crowding_survey(const sparse_rows *rows, exact_source source, arena *memory);

#endif
