#ifndef PASSEL_SOLVERS_LINE_SEARCH_H
#define PASSEL_SOLVERS_LINE_SEARCH_H

#include "solvers/problem.h"

/* The length along `step` that about minimises the objective, and never raises it. It visits no
 * nonzero: `product` in the problem and `step_product` hold each row's product with the weights and
 * with the step. */
double line_search(const problem *task, const double *step, const double *step_product,
                   double objective);

#endif
