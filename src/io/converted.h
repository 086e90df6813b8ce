/* Rows that `passel convert` wrote, checked and ready for use where they lie. */
#ifndef PASSEL_IO_CONVERTED_H
#define PASSEL_IO_CONVERTED_H

#include "base/interrupt.h"
#include "base/rows.h"
#include "io/batch.h"
#include "io/image.h"

/* Where rows are divided, each counts as this many entries besides its own. */
enum { CONVERTED_ROW_COST = 4 };

typedef struct {
    sparse_rows rows;    /* of the whole file, but only those of `own` may be read */
    const double *label; /* NULL if the rows have none */
    const int64_t *index;
    bool keeps_digits; /* these two as in passel_data */
    const uint32_t *low;
    int64_t nonzeros;
    span own;
    uint64_t checksum; /* of the whole file */
    file_image *image;
} converted_rows;

bool converted_is_next(source *input);
/* Takes the part of an unread source's rows that `share` is of its bytes, as in scan_source. Close
 * `image` whatever happens. */
passel_status converted_open(const team *workers, source *input, span share, interrupt *watch,
                             converted_rows *file, passel_error *error);

/* About the bytes of the shortest text that has the own rows. */
int64_t converted_length(const converted_rows *file);
/* As parse_chunk does, for the rows that start in a range of that length. Each counts as a line. */
void converted_unpack(const converted_rows *file, span range, bool with_entries, row_batch *batch);

#endif
