#ifndef PASSEL_IO_DATA_H
#define PASSEL_IO_DATA_H

#include "base/rows.h"
#include "io/buffer.h"
#include "io/features.h"
#include "io/image.h"
#include "passel.h"

struct passel_data {
    char *name; /* for messages */
    sparse_rows rows;
    const double *label; /* NULL only on the way through passel_convert */
    feature_table *features;
    /* Where ranks divide the rows: those of the lower ranks, and what all the others hold. */
    int64_t rows_before, rows_elsewhere, nonzeros_elsewhere;
    /* Behind `rows` and `label`. BUFFER_SLACK readable bytes follow each array. */
    buffer starts, columns, values, labels;
    /* Or a converted file is. A rank then has only its starts to itself, counted from 0. */
    file_image *image;
    buffer own_starts;
    buffer remainder_starts, remainder_columns, remainder_values;
    /* With `keeps_digits`, every value of the file can be had: see low_parts.h. Training takes no
     * notice. Otherwise the low parts last only while the file is read. */
    bool keeps_digits;
    const uint32_t *low; /* by entry; may be NULL if all are 0 */
    buffer low_parts;    /* behind it, unless the image is */
};

/* passel_data_read on a running team, `wave_bytes` of text at a time; 0 chooses. */
passel_status data_read(const team *workers, const char *path, int64_t wave_bytes,
                        passel_data **result, passel_error *error);
/* passel_data_read for a source that is open and unread. */
passel_status data_read_opened(const passel_machine *machine, source *input, passel_data **data,
                               passel_error *error);

#endif
