#ifndef PASSEL_SOLVERS_LINE_SEARCH_H
#define PASSEL_SOLVERS_LINE_SEARCH_H

#include "solvers/problem.h"

/* The length along `step` that about minimises the objective, and never raises it. It visits no
 * nonzero: `product` in the problem and `step_product` hold each row's product with the weights and
 * with the step. */
double line_search(const problem *task, const double *step, const double *step_product,
                   double objective);

/* A penalty along a step, as value + slope * length + curvature * length^2 / 2 or less. */
typedef struct {
    double value, slope, curvature;
    bool capped;        /* the length is at most 1 */
    double whole_below; /* an objective that is good enough to take the length 1 for */
} penalty_line;

/* The same for any penalty. */
double line_search_under(const problem *task, penalty_line penalty, const double *step_product,
                         double objective);

#endif
