/* A host's lowest rank is its leader. The others add to it within the host, so that each host
 * crosses the network once. */
#ifndef PASSEL_RANKS_LEADERS_H
#define PASSEL_RANKS_LEADERS_H

#include "ranks/all_reduce.h"

/* all_reduce by all ranks, in which only the leaders' sums cross between hosts. */
void leaders_all_reduce(rank_set *ranks, all_reduce_kind kind, number_array array);

#endif
