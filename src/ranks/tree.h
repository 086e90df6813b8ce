/* Short exchanges between hosts are paid for by the message, so they climb a tree and come back
 * down: ranks to their host's leader, and the leaders by fours to rank 0. */
#ifndef PASSEL_RANKS_TREE_H
#define PASSEL_RANKS_TREE_H

#include "ranks/packing.h"
#include "ranks/ranks.h"

typedef struct {
    int parent; /* -1 at the top */
    const int *children;
    int child_count;
} branch;

/* This rank's place in the whole tree, or in its own host's part. It lasts until the next call. */
branch tree_branch(rank_set *ranks, bool whole);

/* Adds the children's sums to `array`, and sends it on to the parent. */
void tree_add_up(rank_set *ranks, branch own, number_array array);
/* Gives all the top's array. */
void tree_hand_down(rank_set *ranks, branch own, number_array array);
/* By all ranks together: leaves every one's record in `all`, in their order. */
void tree_gather(rank_set *ranks, const void *own, void *all, int size);

/* Between a rank and its parent or child. Each returns when its own side is done. */
packet tree_pack(rank_set *ranks, number_array array);
void tree_send(rank_set *ranks, int to, message_tag tag, packet message);
/* The packet lasts until the next exchange. */
packet tree_receive(rank_set *ranks, int from, message_tag tag);

#endif
