#ifndef PASSEL_IO_PARSE_H
#define PASSEL_IO_PARSE_H

#include "io/batch.h"
#include "io/lines.h"

/* Replaces the batch's rows by those of `text`, up to its first bad line. */
void parse_chunk(text_chunk text, row_batch *batch);

#endif
