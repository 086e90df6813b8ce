/* Goes through a text input a line at a time, on one thread and in bounded memory. */
#ifndef PASSEL_IO_LINE_READER_H
#define PASSEL_IO_LINE_READER_H

#include "io/lines.h"
#include "io/tokens.h"

/* Starts as {.input = ...}. */
typedef struct {
    source *input;
    text_block block, spare;
    const char *at, *end; /* what is left of the block, from within the current line */
    int64_t line;         /* from 1 */
} line_reader;

#define FAIL_ON_LINE(error, reader, ...)                                                           \
    FAIL_AT(error, (reader)->input->name, (reader)->line, __VA_ARGS__)

/* Moves to the next line that is not blank or a comment. `*found` is false at the end. */
passel_status line_reader_next(line_reader *reader, bool *found, passel_error *error);
/* The line's next word, which is empty after the last. */
token line_reader_word(line_reader *reader);
void line_reader_release(line_reader *reader);

#endif
