/* A copy of a few columns, laid out for many quick sweeps: 16-bit places, rows padded to whole
 * groups of four, and rows of like length side by side, so that the loops' ends are foreseen. */
#ifndef PASSEL_SOLVERS_PACKED_ROWS_H
#define PASSEL_SOLVERS_PACKED_ROWS_H

#include "solvers/sweep.h"

/* A vector over the columns has the intercept and three zeros after them. */
enum { PACKED_GROUP = 4, PACKED_MOST_COLUMNS = (1 << 16) - PACKED_GROUP };

typedef struct {
    const uint32_t *feature; /* of each column, ascending */
    const uint64_t *bits;    /* one for each feature: whether it is a column */
    int64_t count;
} column_choice;

typedef struct {
    problem *task;
    column_choice columns;
    double nonzeros;  /* of all ranks */
    int64_t capacity; /* entries for each worker */
    uint16_t *place_of;
    struct packed_row *rows;
    arena_slab places, values, sums; /* by worker */
} packed_rows;

/* Takes at most `bytes`, besides the sums. Check `memory->failed` afterwards. */
void packed_rows_start(packed_rows *packed, problem *task, int64_t bytes, arena *memory);
/* Copies the columns, and sets `fits` to whether there was room. */
passel_status packed_rows_fill(packed_rows *packed, column_choice columns, bool *fits,
                               passel_error *error);
/* As sweep_run, without compensation or shifts, on vectors over the columns. Rows that weigh
 * nothing in the objective count as empty. */
void packed_rows_sweep(packed_rows *packed, sweep_job job, double *total);

#endif
