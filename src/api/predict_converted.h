/* Dot products on a converted file's rows where they lie. With the weights in the file's own
 * numbering an entry takes one lookup, and not three. */
#ifndef PASSEL_API_PREDICT_CONVERTED_H
#define PASSEL_API_PREDICT_CONVERTED_H

#include "io/column_map.h"
#include "io/converted.h"
#include "io/model.h"

/* Starts as {0}. Release `memory` after each file. */
typedef struct {
    const converted_rows *file; /* NULL unless matched */
    const passel_model *model;
    double *weights; /* by vector and the file's column */
    bool *unseen;    /* by the file's column: whether the model lacks it */
    atomic_bool has_unseen;
    arena memory;
} matched_file;

/* Leaves the file unmatched if its weights would take much more memory than the model's. */
void converted_match(matched_file *matched, const team *workers, const converted_rows *file,
                     const passel_model *model, const column_map *columns);
/* Fills `dots`, by row and vector, with the very sums that the text gives. `exact` has room for the
 * batch's entries. Returns how many of them the model lacks. */
int64_t converted_dots(const matched_file *matched, const row_batch *batch, double *exact,
                       double *dots);

#endif
