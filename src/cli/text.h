/* A stream into memory. Unlike open_memstream's, it shows a failed allocation in ferror. */
#ifndef PASSEL_CLI_TEXT_H
#define PASSEL_CLI_TEXT_H

#include "passel.h"

#include <stdio.h>

/* Starts as {0}, and does not move once it is open. */
typedef struct {
    FILE *stream;
    char *bytes;
    size_t size, capacity;
} cli_text;

passel_status cli_text_open(cli_text *text, passel_error *error);
/* Writes all of the text so far to a file, or fails if any of it was lost. */
passel_status cli_text_save(cli_text *text, const char *path, passel_error *error);
void cli_text_close(cli_text *text);

#endif
