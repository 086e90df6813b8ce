/* Cuts text into chunks of whole lines. A chunk holds the lines that start in its range of bytes,
 * so workers find their chunks without talking to each other. */
#ifndef PASSEL_IO_LINES_H
#define PASSEL_IO_LINES_H

#include "base/numbers.h"
#include "io/source.h"

/* Unless empty, it ends with a newline, and BUFFER_SLACK readable bytes follow. */
typedef struct {
    const char *begin, *end;
    int failure; /* what kept the next line from being read, or 0 */
} text_chunk;

/* Reads a chunk of a seekable source into `memory`. */
text_chunk lines_read_at(const source *input, span range, buffer *memory);

/* A stretch of a stream. Starts as {0}. */
typedef struct {
    buffer memory;
    int64_t size;      /* of its whole lines */
    int64_t tail_size; /* of the unfinished line after them */
    int64_t filler;    /* the bytes of this block and those just before, if none has a row */
    bool last;
    int failure;
} text_block;

/* Reads about `size` bytes, and at least one line, to follow `previous`. */
void lines_read_block(source *input, const text_block *previous, int64_t size, text_block *block);
text_chunk lines_of_block(const text_block *block, span range);

#endif
