/* The parts of passel_inspect. Each fills its share of the result in time linear in the data. */
#ifndef PASSEL_INSPECT_INSPECT_H
#define PASSEL_INSPECT_INSPECT_H

#include "base/arena.h"
#include "base/rows.h"
#include "passel.h"

typedef struct {
    const sparse_rows *rows;
    const int64_t *holders; /* by feature: how many rows have it */
    uint64_t seed;
    arena *scratch; /* check `failed` after each part */
} inspector;

void inspect_frequencies(const inspector *job, passel_frequencies *found);
void inspect_sparsity(const inspector *job, passel_sparsity *found);
void inspect_batches(const inspector *job, passel_inspection *found);
/* From the rest of `found`. */
void inspect_advise(const passel_layout *layout, passel_inspection *found);

#endif
