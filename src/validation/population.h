/* The rows to be validated on, as training will see them. */
#ifndef PASSEL_VALIDATION_POPULATION_H
#define PASSEL_VALIDATION_POPULATION_H

#include "io/data.h"

typedef struct {
    const passel_data *data;
    const double *weights; /* a row's own times its class's; NULL if all are 1 */
    const double *labels;  /* of the classes that have weight, ascending */
    int64_t class_count;   /* 0 for regression */
} population;

static inline double population_weight(const population *all, int64_t row) {
    return all->weights ? all->weights[row] : 1;
}

#endif
