/* Memory that, once large, grows without being copied or touched, and goes back to the system when
 * released. */
#ifndef PASSEL_IO_BUFFER_H
#define PASSEL_IO_BUFFER_H

#include <stdbool.h>
#include <stdint.h>

/* Readable bytes that always follow the reserved ones, for vector loads. */
enum { BUFFER_SLACK = 64 };

/* Starts as {0}. New bytes are zero. */
typedef struct {
    void *data;
    int64_t capacity; /* the slack included */
    bool huge_pages;  /* for an array that grows with the data */
} buffer;

bool buffer_grow(buffer *memory, int64_t bytes);
/* Gives back the address space beyond `bytes` and the slack. */
void buffer_trim(buffer *memory, int64_t bytes);
void buffer_release(buffer *memory);

/* Makes room for `bytes` in all, and may move `data`. False without memory. */
static inline bool buffer_reserve(buffer *memory, int64_t bytes) {
    return bytes + BUFFER_SLACK <= memory->capacity || buffer_grow(memory, bytes);
}

#define BUFFER_RESERVE(memory, type, count) buffer_reserve(memory, (int64_t)sizeof(type) * (count))

#endif
