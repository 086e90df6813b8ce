/* Quick estimates from a few rows. They steer the run, and are never reported as proof. */
#ifndef PASSEL_SOLVERS_SAMPLE_H
#define PASSEL_SOLVERS_SAMPLE_H

#include "solvers/problem.h"

/* With outliers cut down. */
typedef struct {
    double squared_norm;      /* of a row, on average */
    double mean_squared_norm; /* of the mean row */
} row_scale;

row_scale sample_scale(problem *task);
/* The share of the squared values that lies outside the `heavy` columns that have most of them. */
passel_status sample_light_share(problem *task, int heavy, double *share, passel_error *error);

#endif
