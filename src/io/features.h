/* The indices that a file uses, ascending: column j of the rows is index[j] of the file.
 * Data and the models trained on it share one table. */
#ifndef PASSEL_IO_FEATURES_H
#define PASSEL_IO_FEATURES_H

#include "base/arena.h"
#include "base/limits.h"
#include "passel.h"

#include <stdatomic.h>

typedef struct {
    int64_t count;
    int64_t *index;
    atomic_int owners;
    arena memory;
} feature_table;

/* With one owner and `index` to be filled in, or NULL without memory. */
feature_table *features_create(int64_t count);
feature_table *features_share(feature_table *table);
void features_release(feature_table *table);
passel_indices features_range(const feature_table *table);
/* Refuses features that do not fit `columns` columns, of which the first is `first_index`. */
passel_status features_check_columns(const feature_table *table, const char *owner,
                                     int64_t first_index, int64_t columns, passel_error *error);

#endif
