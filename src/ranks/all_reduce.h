/* Sums of long vectors over ranks. */
#ifndef PASSEL_RANKS_ALL_REDUCE_H
#define PASSEL_RANKS_ALL_REDUCE_H

#include "ranks/packing.h"
#include "ranks/ranks.h"

typedef enum {
    ALL_REDUCE_AUTO,  /* by the vectors' length and density; as a result, the tree */
    ALL_REDUCE_DENSE, /* the transport's own; PSR stands in for a group or for compensated sums */
    ALL_REDUCE_RING,  /* passes partial sums of equal blocks round a ring, packed */
    ALL_REDUCE_PSR,   /* sends blocks with like nonzeros straight to their owners, packed */
    ALL_REDUCE_COUNT
} all_reduce_kind;

extern const char *const ALL_REDUCE_NAMES[ALL_REDUCE_COUNT];

/* Some ranks, this one among them, listed alike by each. {0} is all ranks. */
typedef struct {
    const int *members;
    int count;
} rank_group;

/* Leaves the same sum in every member's array, and returns the kind that ran. Only the members
 * call it, and two ranks take the groups that they share in the same order. The ring and PSR add
 * in an order that depends on the values alone. */
all_reduce_kind all_reduce(rank_set *ranks, rank_group group, all_reduce_kind kind,
                           number_array array);

/* Sets to 0 those of a block's finished sums that no rank needs. */
typedef void block_sieve(void *context, span block);
/* PSR among all ranks, in which an owner sifts its block before it sends it out. */
void all_reduce_sifted(rank_set *ranks, number_array array, block_sieve *sift, void *context);

#endif
