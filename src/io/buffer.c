#include "io/buffer.h"

#include "base/numbers.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 4 << 10, SMALL_STEP = 64 << 10, HUGE_PAGE = 2 << 20 };

/* Mapping and unmapping stop every thread, which a small file's many small buffers would feel.
 * The sanitizers follow only what malloc hands out. */
#ifdef PASSEL_HEAP_ONLY
static const int64_t MOST_HEAP_BYTES = INT64_MAX;
#else
static const int64_t MOST_HEAP_BYTES = SMALL_STEP;
#endif

static bool is_mapped(int64_t capacity) {
    return capacity > MOST_HEAP_BYTES;
}

static void *resize_on_heap(const buffer *memory, int64_t capacity) {
    char *data = realloc(memory->data, capacity);
    if (data && capacity > memory->capacity)
        memset(data + memory->capacity, 0, capacity - memory->capacity);
    return data;
}

static void *resize_mapping(const buffer *memory, int64_t capacity) {
    const bool is_new = !is_mapped(memory->capacity);
    void *data =
        is_new ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
               : mremap(memory->data, memory->capacity, capacity, MREMAP_MAYMOVE);
    if (data == MAP_FAILED)
        return NULL;
    if (memory->huge_pages)
        madvise(data, capacity, MADV_HUGEPAGE);
    if (is_new && memory->data) {
        memcpy(data, memory->data, memory->capacity);
        free(memory->data);
    }
    return data;
}

static bool resize(buffer *memory, int64_t bytes) {
    /* What has been mapped stays so. */
    if (is_mapped(memory->capacity))
        bytes = max_of(bytes, SMALL_STEP);
    const int64_t large_step = memory->huge_pages && bytes > HUGE_PAGE / 2 ? HUGE_PAGE : SMALL_STEP;
    const int64_t step = bytes < SMALL_STEP ? PAGE : large_step;
    const int64_t capacity = (bytes + BUFFER_SLACK + step - 1) / step * step;
    void *data = (is_mapped(capacity) ? resize_mapping : resize_on_heap)(memory, capacity);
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
    if (is_mapped(memory->capacity))
        munmap(memory->data, memory->capacity);
    else
        free(memory->data);
    memory->data = NULL;
    memory->capacity = 0;
}
