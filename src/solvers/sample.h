/* Quick estimates from a few rows. They steer the run, and are never reported as proof. */
#ifndef PASSEL_SOLVERS_SAMPLE_H
#define PASSEL_SOLVERS_SAMPLE_H

#include "solvers/problem.h"

/* The mean squared norm of a row, with outliers cut down. */
double sample_squared_norm(problem *task);
/* The share of the squared values that lies outside the `heavy` columns that have most of them. */
passel_status sample_light_share(problem *task, int heavy, double *share, passel_error *error);

typedef struct {
    double loss, row_gaps; /* scaled to all rows, and times C */
} sampled_gap;

/* For these weights against the problem's duals. Each `draw` takes other rows. */
sampled_gap sample_gap(problem *task, const float *weights, double intercept, int64_t draw);

#endif
