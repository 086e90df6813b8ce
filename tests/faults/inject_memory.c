/* Stands in for the allocator, and keeps a list of the watched blocks. */
#include "inject.h"

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>

// NOLINTBEGIN(*-reserved-identifier,cert-dcl*,*-inconsistent-declaration-parameter-name)
void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);
void *__libc_memalign(size_t alignment, size_t size);
void __libc_free(void *block);

enum { MOST_BLOCKS = 1 << 16 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *held[MOST_BLOCKS];
static int held_count;

int64_t fault_blocks_held(void) {
    return held_count;
}

static void *hold(bool watched, void *block) {
    if (!watched || !block || block == MAP_FAILED)
        return block;
    pthread_mutex_lock(&lock);
    if (held_count == MOST_BLOCKS)
        abort();
    held[held_count++] = block;
    pthread_mutex_unlock(&lock);
    return block;
}

static void let_go(const void *block) {
    pthread_mutex_lock(&lock);
    int k = held_count - 1;
    while (k >= 0 && held[k] != block)
        k--;
    if (k >= 0)
        held[k] = held[--held_count];
    pthread_mutex_unlock(&lock);
}

static bool is_refused(bool watched, const char *name) {
    if (!watched || !must_fail(FAULT_MEMORY, name))
        return false;
    errno = ENOMEM;
    return true;
}

EXPORTED void *malloc(size_t size) {
    bool watched = is_watched(CALLER);
    return is_refused(watched, __func__) ? NULL : hold(watched, __libc_malloc(size));
}

EXPORTED void *calloc(size_t count, size_t size) {
    bool watched = is_watched(CALLER);
    return is_refused(watched, __func__) ? NULL : hold(watched, __libc_calloc(count, size));
}

EXPORTED void *realloc(void *block, size_t size) {
    bool watched = is_watched(CALLER);
    if (is_refused(watched, __func__))
        return NULL;
    let_go(block);
    return hold(watched, __libc_realloc(block, size));
}

EXPORTED void *aligned_alloc(size_t alignment, size_t size) {
    bool watched = is_watched(CALLER);
    return is_refused(watched, __func__) ? NULL : hold(watched, __libc_memalign(alignment, size));
}

EXPORTED int posix_memalign(void **block, size_t alignment, size_t size) {
    bool watched = is_watched(CALLER);
    if (is_refused(watched, __func__))
        return ENOMEM;
    *block = hold(watched, __libc_memalign(alignment, size));
    return *block ? 0 : ENOMEM;
}

EXPORTED void free(void *block) {
    if (block)
        let_go(block);
    __libc_free(block);
}

EXPORTED void *mmap(void *address, size_t size, int access, int flags, int file, off_t offset) {
    bool watched = is_watched(CALLER);
    if (is_refused(watched, __func__))
        return MAP_FAILED;
    return hold(watched && !(flags & MAP_FIXED),
                REAL(mmap)(address, size, access, flags, file, offset));
}

EXPORTED void *mremap(void *block, size_t old_size, size_t size, int flags, ...) {
    bool watched = is_watched(CALLER);
    if (is_refused(watched, __func__))
        return MAP_FAILED;
    let_go(block);
    return hold(watched, REAL(mremap)(block, old_size, size, flags));
}

EXPORTED int munmap(void *block, size_t size) {
    let_go(block);
    return REAL(munmap)(block, size);
}
// NOLINTEND(*-reserved-identifier,cert-dcl*,*-inconsistent-declaration-parameter-name)
