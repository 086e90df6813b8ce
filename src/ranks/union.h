/* Unions of the ranks' sets, by all ranks together. They go up a tree and come back down. */
#ifndef PASSEL_RANKS_UNION_H
#define PASSEL_RANKS_UNION_H

#include "ranks/ranks.h"

void union_of_bitmaps(rank_set *ranks, uint8_t *bits, int64_t size);
/* `keys` ascend strictly, and so does the union, which `*count` is then of. It lasts until the next
 * union or all-reduce. */
const int64_t *union_of_keys(rank_set *ranks, const int64_t *keys, int64_t *count);

#endif
