/* The rows of one chunk of text, still under the file's own indices. */
#ifndef PASSEL_IO_BATCH_H
#define PASSEL_IO_BATCH_H

#include "io/buffer.h"

typedef struct {
    uint64_t index;
    double value;
} batch_entry;

typedef struct {
    double label;  /* 0 if there is none */
    uint32_t end;  /* its entries run from the previous row's end to here */
    uint32_t line; /* from 1, within the chunk */
} batch_row;

enum { CAUSE_BYTES = 320 };

/* Starts as {0}. In a row, indices strictly ascend and values are finite and nonzero. */
typedef struct {
    buffer rows, entries;
    int64_t row_count, entry_count;
    int64_t first_row;  /* in a converted file */
    int64_t line_count; /* up to and without the line that failed */
    /* The first line that has a row of each kind, or 0. */
    int64_t first_labelled_line, first_unlabelled_line;
    uint64_t largest_index;
    bool has_values;         /* other than 1 */
    bool has_long_values;    /* or may have: see is_short */
    bool has_extreme_values; /* or may have: see is_extreme */
    int failure;             /* as in source.h */
    char cause[CAUSE_BYTES]; /* of a bad line; empty without one */
} row_batch;

#endif
