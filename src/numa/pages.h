/* Which NUMA node holds a page. Nodes have the operating system's numbers. */
#ifndef PASSEL_NUMA_PAGES_H
#define PASSEL_NUMA_PAGES_H

#include "passel.h"

/* Asks for the pages that start in a range to lie on `node`, and moves those that exist. A full
 * node spills over, and a refusal is silent. */
void pages_prefer(const void *address, size_t bytes, int node);
/* Spreads the pages that the calling thread touches from now on over some domains, or with none
 * restores the default. Returns false if the kernel refuses. */
bool pages_direct(const passel_domain *domains, int count);
/* False under a policy of the user's, as numactl sets, or where the kernel will not say. */
bool pages_undirected(void);
/* -1 where the kernel will not say. */
int page_node(const void *address);

#endif
