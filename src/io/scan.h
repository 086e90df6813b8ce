/* Streams a data file through the workers in bounded memory.
 *
 * The text comes in waves. A wave is cut into one chunk for each slot, and workers parse the chunks
 * into the slots' batches. Between waves the caller's thread goes through the batches in file
 * order, so the first fault of the file is the first that it meets. Converted rows are
 * unpacked into the same batches. */
#ifndef PASSEL_IO_SCAN_H
#define PASSEL_IO_SCAN_H

#include "io/converted.h"

enum { SCAN_MAX_SLOTS = 512 };

/* A batch that has rows goes through the three steps in turn. Only `accept` is required. */
typedef struct {
    void *context;
    bool labels_optional; /* for all rows or none */
    int64_t wave_bytes;   /* 0 chooses */
    interrupt *watch;
    /* Takes a converted file as it lies, and its image, in place of batches. */
    passel_status (*adopt)(void *context, converted_rows *file, passel_error *error);
    /* `file` is NULL for text. True if the consumer reads its entries where they lie: those of the
     * batches are then mere room. */
    bool (*begin_file)(void *context, const char *name, const converted_rows *file);
    /* On any worker. It may change the entries. False without memory. */
    bool (*digest)(void *context, int slot, row_batch *batch);
    /* On the caller's thread, in file order, while the workers rest. */
    passel_status (*accept)(void *context, int slot, const row_batch *batch, int64_t lines_before,
                            passel_error *error);
    /* On any worker. */
    void (*store)(void *context, int slot, const row_batch *batch);
} row_consumer;

/* Of the files so far. Starts as {0}. */
typedef struct {
    int64_t lines, rows;
    bool unlabelled;
    uint64_t checksum; /* of the last converted file */
} scan_totals;

/* Scans the lines of an unread source that start in `share` of its bytes. That is {0, INT64_MAX}
 * unless the source is seekable. `lines_before` counts from the share, and a fault's line from the
 * start of the file. */
passel_status scan_source(const team *workers, source *input, span share,
                          const row_consumer *consumer, scan_totals *totals, passel_error *error);

#endif
