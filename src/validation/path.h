/* The values of C that a search tries unless it is told. */
#ifndef PASSEL_VALIDATION_PATH_H
#define PASSEL_VALIDATION_PATH_H

#include "validation/population.h"

enum { PATH_MOST_STEPS = 40 };

/* A power of two, from which the path doubles. */
passel_status path_first_c(const population *all, const passel_options *options, double *c,
                           passel_error *error);
/* Whether another doubling is worth its fits. `sense` is 1 if high scores are good, else -1. */
bool path_goes_on(const passel_cv_step *steps, int count, double sense);

#endif
