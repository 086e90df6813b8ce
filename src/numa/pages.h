/* Which NUMA node holds a page. Nodes have the operating system's numbers. */
#ifndef PASSEL_NUMA_PAGES_H
#define PASSEL_NUMA_PAGES_H

#include <stddef.h>

/* Asks for the whole pages of a range to lie on `node`, and moves those that exist. A full node
 * spills over, and a refusal is silent. */
void pages_prefer(const void *address, size_t bytes, int node);
/* -1 where the kernel will not say. */
int page_node(const void *address);

#endif
