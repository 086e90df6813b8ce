/* Streams a LIBSVM file through the workers in bounded memory.
 *
 * The text comes in waves. A wave is cut into one chunk for each slot, and workers parse the chunks
 * into the slots' batches. Between waves the caller's thread goes through the batches in file
 * order, so the first fault of the file is the first that it meets. */
#ifndef PASSEL_IO_SCAN_H
#define PASSEL_IO_SCAN_H

#include "io/batch.h"
#include "io/source.h"
#include "numa/team.h"
#include "ranks/ranks.h"

enum { SCAN_MAX_SLOTS = 512 };

/* A batch that has rows goes through the three steps in turn. Only `accept` is required. */
typedef struct {
    void *context;
    bool labels_optional; /* for all rows or none */
    int64_t wave_bytes;   /* 0 chooses */
    bool rows_optional;
    /* If not NULL they all scan together, each the lines that start in its range of the bytes, and
     * all return the file's first fault. `lines_before` then counts from the range. */
    rank_set *ranks;
    /* On any worker. It may change the entries. False without memory. */
    bool (*digest)(void *context, int slot, row_batch *batch);
    /* On the caller's thread, in file order, while the workers rest. */
    passel_status (*accept)(void *context, int slot, const row_batch *batch, int64_t lines_before,
                            passel_error *error);
    /* On any worker. */
    void (*store)(void *context, int slot, const row_batch *batch);
} row_consumer;

/* A file without rows is refused, unless they are optional. */
passel_status scan_file(const team *workers, const char *path, const row_consumer *consumer,
                        passel_error *error);
/* The same for a source that is open and unread. */
passel_status scan_source(const team *workers, source *input, const row_consumer *consumer,
                          passel_error *error);

#endif
