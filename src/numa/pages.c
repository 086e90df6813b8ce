#include "numa/pages.h"

#include <numaif.h>
#include <stdint.h>
#include <unistd.h>

enum { MAX_NODES = 1024 /* the most that Linux can be built for */, WORD_BITS = 8 * sizeof(long) };

void pages_prefer(const void *address, size_t bytes, int node) {
    size_t page = (size_t)getpagesize();
    size_t lead = -(uintptr_t)address & (page - 1);
    if (bytes < lead + page || node < 0 || node >= MAX_NODES)
        return;
    unsigned long nodes[MAX_NODES / WORD_BITS] = {0};
    nodes[node / WORD_BITS] = 1UL << node % WORD_BITS;
    /* The kernel reads one bit fewer than it is told. */
    mbind((char *)address + lead, (bytes - lead) & ~(page - 1), MPOL_PREFERRED, nodes,
          MAX_NODES + 1, MPOL_MF_MOVE);
}

int page_node(const void *address) {
    int node = -1;
    return get_mempolicy(&node, NULL, 0, (void *)address, MPOL_F_NODE | MPOL_F_ADDR) ? -1 : node;
}
