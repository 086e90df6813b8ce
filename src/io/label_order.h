#ifndef PASSEL_IO_LABEL_ORDER_H
#define PASSEL_IO_LABEL_ORDER_H

#include "io/data.h"

/* The rows of `data` by ascending label, and otherwise in their order. The copy lives in `memory`,
 * and borrows the name and features. `weights`, unless NULL, are reordered in place. Check
 * `memory->failed` afterwards. */
passel_data data_by_label(const team *workers, const passel_data *data, const double *labels,
                          int64_t label_count, double *weights, arena *memory);

#endif
