/* Allocations that share a lifetime: take many, check `failed` once, release together. */
#ifndef PASSEL_BASE_ARENA_H
#define PASSEL_BASE_ARENA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Starts as {0}. One thread uses it at a time. */
typedef struct {
    struct arena_block *blocks;
    bool failed;
} arena;

/* Zeroed and aligned to a cache line, or NULL with `failed` set. Large arrays lie on untouched
 * huge pages, so they cost nothing until used, and land in the NUMA domain that writes first. */
void *arena_take(arena *owner, int64_t count, size_t size);
/* `parts` arrays in one allocation, each on cache lines of its own: see arena_part. */
typedef struct {
    char *memory;
    size_t stride;
} arena_slab;

arena_slab arena_take_slab(arena *owner, int64_t parts, int64_t count, size_t size);

/* For a slab of which little may be used: a huge page would make all of it resident. */
void arena_use_sparingly(arena_slab slab, int64_t parts);

static inline void *arena_part(arena_slab slab, int64_t part) {
    return slab.memory + part * slab.stride;
}

/* Lets the pages of a large array go to other uses. Its content is then undefined. */
void arena_discard(void *array, size_t bytes);
void arena_release(arena *owner);

#define ARENA_ARRAY(owner, type, count) ((type *)arena_take(owner, count, sizeof(type)))

#endif
