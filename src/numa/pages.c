#include "numa/pages.h"

#include "base/limits.h"

#include <numaif.h>
#include <stdint.h>
#include <unistd.h>

enum { WORD_BITS = 8 * sizeof(long) };

typedef struct {
    unsigned long words[MAX_NODES / WORD_BITS];
} node_mask;

/* The kernel reads one bit fewer than it is told. */
enum { MASK_BITS = MAX_NODES + 1 };

static void add_node(node_mask *mask, int node) {
    if (node >= 0 && node < MAX_NODES)
        mask->words[node / WORD_BITS] |= 1UL << node % WORD_BITS;
}

void pages_prefer(const void *address, size_t bytes, int node) {
    size_t page = (size_t)getpagesize();
    size_t lead = -(uintptr_t)address & (page - 1);
    node_mask mask = {0};
    add_node(&mask, node);
    /* mbind rounds the length up, so ranges that adjoin leave no page out between them. */
    if (bytes > lead)
        mbind((char *)address + lead, bytes - lead, MPOL_PREFERRED, mask.words, MASK_BITS,
              MPOL_MF_MOVE);
}

bool pages_direct(const passel_domain *domains, int count) {
    node_mask mask = {0};
    for (int i = 0; i < count; i++)
        add_node(&mask, domains[i].node);
    if (count == 0)
        return set_mempolicy(MPOL_DEFAULT, NULL, 0) == 0;
    return set_mempolicy(count == 1 ? MPOL_PREFERRED : MPOL_INTERLEAVE, mask.words, MASK_BITS) == 0;
}

bool pages_undirected(void) {
    int policy = MPOL_DEFAULT;
    return get_mempolicy(&policy, NULL, 0, NULL, 0) == 0 && policy == MPOL_DEFAULT;
}

int page_node(const void *address) {
    int node = -1;
    return get_mempolicy(&node, NULL, 0, (void *)address, MPOL_F_NODE | MPOL_F_ADDR) ? -1 : node;
}
