/* Replaces each entry's index by its column: its rank among the distinct indices. */
#ifndef PASSEL_IO_RENUMBER_H
#define PASSEL_IO_RENUMBER_H

#include "io/features.h"
#include "numa/team.h"
#include "ranks/ranks.h"

#include <math.h>

/* Indices are kept in halves, so that most files need no room for the upper one. */
typedef struct {
    const uint32_t *low, *high; /* the second is NULL if all zero */
    /* The result, which may be `low`. It need not be written if no index changes. */
    uint32_t *column;
    int64_t count;
    uint64_t largest;
    rank_set *ranks; /* renumber_dense also counts their indices, all up to `largest` */
    int64_t origin;  /* renumber_dense adds it to the indices that it lists */
} index_list;

static inline uint64_t index_at(const index_list *indices, int64_t position) {
    return indices->low[position] | (indices->high ? (uint64_t)indices->high[position] << 32 : 0);
}

/* The largest index for which a direct table is worth its memory: 4 MB, and 2 bytes an entry. */
static inline double renumber_dense_limit(double entries) {
    return fmin(UINT32_MAX, (1 << 20) + entries / 2);
}

/* Both give the distinct indices, or NULL without memory. Beyond MAX_FEATURES of them, the columns
 * are meaningless. The first is the quicker, but takes 4 bytes for every index up to the largest.
 */
feature_table *renumber_dense(const team *workers, const index_list *indices);
feature_table *renumber_sparse(const team *workers, const index_list *indices);
/* After renumber_sparse, by all ranks together. Takes over the rank's own table. */
feature_table *renumber_shared(const team *workers, rank_set *ranks, feature_table *own,
                               uint32_t *column, int64_t entries);

#endif
