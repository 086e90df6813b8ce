/* Rows that await their steps of dual ascent, with their state side by side. Each step waits for
 * the last, so all else is done before or after, in loops that vectorise. */
#ifndef PASSEL_SOLVERS_ROW_QUEUE_H
#define PASSEL_SOLVERS_ROW_QUEUE_H

#include <stdint.h>

enum { QUEUE_ROWS = 256, LONGEST_REST = 12 };

/* The padding keeps the columns out of each other's cache sets. */
typedef double queue_column[QUEUE_ROWS + 8];

/* Duals are plain: without the row's sign and weight. */
typedef struct row_queue {
    int count;
    int64_t index[QUEUE_ROWS + 8], start[QUEUE_ROWS + 8], length[QUEUE_ROWS + 8];
    queue_column sign, weight, target;
    /* The steps renew these: the norms if they were not known, and the rest as in ascent_epoch. */
    queue_column dual, squared_norm, logit, rest;
} row_queue;

#endif
