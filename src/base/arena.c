#include "base/arena.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { CACHE_LINE = 64, HUGE_PAGE = 2 << 20 };

/* AddressSanitizer guards only what malloc hands out. */
#ifdef PASSEL_HEAP_ONLY
static const size_t MAP_FROM_BYTES = SIZE_MAX;
#else
static const size_t MAP_FROM_BYTES = 256 << 10;
#endif

struct arena_block {
    struct arena_block *next;
    void *memory;
    size_t mapped_bytes; /* 0 for heap memory */
};

static void *take_from_heap(struct arena_block *block, size_t bytes) {
    if (posix_memalign(&block->memory, CACHE_LINE, bytes ? bytes : 1) != 0)
        return NULL;
    return memset(block->memory, 0, bytes);
}

static void *take_from_pages(struct arena_block *block, size_t bytes) {
    char *mapped =
        mmap(NULL, bytes + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (mapped == MAP_FAILED)
        return NULL;
    block->memory = mapped;
    block->mapped_bytes = bytes + HUGE_PAGE;
    char *aligned = mapped + (-(uintptr_t)mapped & (HUGE_PAGE - 1));
    madvise(aligned, bytes, MADV_HUGEPAGE);
    return aligned;
}

void *arena_take(arena *owner, int64_t count, size_t size) {
    ptrdiff_t bytes = 0;
    bool sized = count >= 0 && !__builtin_mul_overflow(count, size, &bytes);
    struct arena_block *block = sized ? calloc(1, sizeof *block) : NULL;
    void *memory = NULL;
    if (block) {
        block->next = owner->blocks;
        owner->blocks = block;
        memory = (size_t)bytes < MAP_FROM_BYTES ? take_from_heap(block, (size_t)bytes)
                                                : take_from_pages(block, (size_t)bytes);
    }
    owner->failed |= !memory;
    return memory;
}

arena_slab arena_take_slab(arena *owner, int64_t parts, int64_t count, size_t size) {
    size_t stride = (count * size / CACHE_LINE + 1) * CACHE_LINE;
    return (arena_slab){arena_take(owner, parts, stride), stride};
}

void arena_use_sparingly(arena_slab slab, int64_t parts) {
    if (slab.memory && parts * slab.stride >= MAP_FROM_BYTES)
        madvise(slab.memory, parts * slab.stride, MADV_NOHUGEPAGE);
}

void arena_discard(void *array, size_t bytes) {
    if (bytes >= MAP_FROM_BYTES)
        madvise(array, bytes, MADV_DONTNEED);
}

void arena_release(arena *owner) {
    for (struct arena_block *block = owner->blocks, *next; block; block = next) {
        next = block->next;
        if (block->mapped_bytes)
            munmap(block->memory, block->mapped_bytes);
        else
            free(block->memory);
        free(block);
    }
    *owner = (arena){0};
}
