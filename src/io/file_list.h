#ifndef PASSEL_IO_FILE_LIST_H
#define PASSEL_IO_FILE_LIST_H

#include "base/arena.h"
#include "io/buffer.h"
#include "passel.h"

typedef struct {
    const char *path;
    int64_t line;
} listed_file;

/* Starts as {0}, and is released even after a failure. */
typedef struct {
    buffer entries; /* of listed_file */
    int64_t count;
    arena memory;
} file_list;

/* Skips blank lines and comments. A relative path is taken from the list's own folder. */
passel_status file_list_read(const char *path, file_list *list, passel_error *error);
void file_list_release(file_list *list);

#endif
