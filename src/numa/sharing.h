#ifndef PASSEL_NUMA_SHARING_H
#define PASSEL_NUMA_SHARING_H

#include "numa/topology.h"
#include "ranks/ranks.h"

/* By all ranks together. Cuts the usable CPUs down to this rank's own: cores that several ranks of
 * a host may use are divided among them, in runs. A rank that would get none keeps its CPUs and is
 * good for one thread. Returns the ranks on this host, or 0 without memory. */
int sharing_divide_cores(topology *loaded, rank_set *ranks);

#endif
