#ifndef PASSEL_ENGINE_CLASSES_H
#define PASSEL_ENGINE_CLASSES_H

#include "io/data.h"
#include "numa/team.h"

/* The distinct labels of the rows that weigh anything, ascending, in `memory`. `weights` may be
 * NULL. Refuses labels that are not classes. */
passel_status classes_find(const team *workers, const passel_data *data, const double *weights,
                           arena *memory, const double **labels, int64_t *count,
                           passel_error *error);

#endif
