#include "io/buffer.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { SMALL_STEP = 64 << 10, HUGE_PAGE = 2 << 20 };

/* The sanitizers follow only what malloc hands out. */
#ifdef PASSEL_HEAP_ONLY
static void *reallocate(const buffer *memory, int64_t capacity) {
    char *data = realloc(memory->data, capacity);
    if (data && capacity > memory->capacity)
        memset(data + memory->capacity, 0, capacity - memory->capacity);
    return data;
}

static void deallocate(const buffer *memory) {
    free(memory->data);
}
#else
static void *reallocate(const buffer *memory, int64_t capacity) {
    void *data = memory->data ? mremap(memory->data, memory->capacity, capacity, MREMAP_MAYMOVE)
                              : mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (data == MAP_FAILED)
        return NULL;
    if (memory->huge_pages)
        madvise(data, capacity, MADV_HUGEPAGE);
    return data;
}

static void deallocate(const buffer *memory) {
    munmap(memory->data, memory->capacity);
}
#endif

static bool resize(buffer *memory, int64_t bytes) {
    int64_t step = memory->huge_pages && bytes > SMALL_STEP ? HUGE_PAGE : SMALL_STEP;
    int64_t capacity = (bytes + BUFFER_SLACK + step - 1) / step * step;
    void *data = reallocate(memory, capacity);
    if (!data)
        return false;
    memory->data = data;
    memory->capacity = capacity;
    return true;
}

bool buffer_grow(buffer *memory, int64_t bytes) {
    return resize(memory, max_of(bytes, memory->capacity + memory->capacity / 4));
}

void buffer_trim(buffer *memory, int64_t bytes) {
    if (memory->data)
        resize(memory, bytes);
}

void buffer_release(buffer *memory) {
    if (memory->data)
        deallocate(memory);
    memory->data = NULL;
    memory->capacity = 0;
}
