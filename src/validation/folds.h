/* Which rows each fit holds out. The rows themselves stay where they are. */
#ifndef PASSEL_VALIDATION_FOLDS_H
#define PASSEL_VALIDATION_FOLDS_H

#include "validation/population.h"

typedef struct {
    int count;
    int64_t *start; /* fold k is rows[start[k]] to rows[start[k + 1] - 1] */
    int64_t *rows;  /* ascending within a fold; none has weight 0 */
    int64_t rare_classes;
} fold_set;

/* Every class has training rows under every fold. */
passel_status folds_make(const population *all, const passel_cv_options *plan, uint64_t seed,
                         arena *memory, fold_set *folds, passel_error *error);

#endif
