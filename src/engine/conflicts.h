/* Two rows conflict when they share a feature. Finds a batch's connected components. */
#ifndef PASSEL_ENGINE_CONFLICTS_H
#define PASSEL_ENGINE_CONFLICTS_H

#include "base/arena.h"
#include "base/rows.h"

typedef struct {
    const sparse_rows *rows;
    const int32_t *hot_slot; /* by feature: at least 0 if it joins no rows. May be NULL */
    /* After conflicts_find, by position in the batch: the first position of its component, and at
     * that first position the component's size. Elsewhere the size is 0. */
    int32_t *root, *size;
    uint32_t *holder; /* by feature: the last row that had it, counted from 1 over all batches */
    uint32_t rows_seen;
} conflict_finder;

/* For batches of up to `most_rows`. Check `memory->failed` afterwards. */
conflict_finder conflicts_start(const sparse_rows *rows, const int32_t *hot_slot, int most_rows,
                                arena *memory);
/* Returns the number of components among `count` rows, given by their numbers. */
int conflicts_find(conflict_finder *finder, const int64_t *batch, int count);

/* How many rows hold each feature. NULL without memory. */
int64_t *conflicts_count_holders(const sparse_rows *rows, arena *memory);
/* The features that two random rows share, on average. It bounds their chance of a conflict. */
double conflicts_density(const sparse_rows *rows, const int64_t *holders);
/* Gives slots to the most frequent features, and -1 to the others, so that a row expects at most
 * one conflict in a batch. Returns the number of slots. Check `memory->failed` afterwards. */
int32_t conflicts_pick_hot(const sparse_rows *rows, const int64_t *holders, int batch_rows,
                           int32_t *hot_slot, arena *memory);

#endif
