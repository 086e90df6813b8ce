/* Every file that Passel writes. A regular file appears whole or not at all; a pipe, a device or
 * stdout is written straight through. */
#ifndef PASSEL_IO_OUTPUT_H
#define PASSEL_IO_OUTPUT_H

#include "passel.h"

#include <limits.h>
#include <stddef.h>
#include <stdio.h>

typedef struct {
    const char *name; /* for messages */
    FILE *stream;
    int failure;              /* the errno of the first write that failed */
    size_t unsynced_bytes;    /* written since the disk was last set to work */
    char target[PATH_MAX];    /* the file to replace; empty when writing straight through */
    char temporary[PATH_MAX]; /* empty while the new file has no name */
} output;

/* After success, call output_close. */
passel_status output_open(output *file, const char *path, passel_error *error);
/* A failure is kept for output_status and output_close. */
void output_write(output *file, const void *bytes, size_t size);
passel_status output_status(const output *file, passel_error *error);
/* Puts the file in place if `status` is PASSEL_OK, else discards it and returns `status`. */
passel_status output_close(output *file, passel_status status, passel_error *error);

#endif
