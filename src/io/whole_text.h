/* Text files that are small enough to read whole. */
#ifndef PASSEL_IO_WHOLE_TEXT_H
#define PASSEL_IO_WHOLE_TEXT_H

#include "io/source.h"

typedef struct {
    const char *name; /* for messages */
    buffer memory;
    char *begin, *end; /* after any byte order mark; a newline and a NUL lie at `end` */
} whole_text;

/* `kind` names what the file should be. Release `memory` afterwards, whatever the result. */
passel_status whole_text_read(whole_text *text, const char *path, const char *kind,
                              int most_mebibytes, passel_error *error);

#endif
