/* The few columns of huge values, with the intercept. The least error of a dual shows hugely in
 * their sums, yet a tiny move along them alone takes it out. So Newton's equations need be solved
 * finely only for the other features. */
#ifndef PASSEL_SOLVERS_HEAVY_COLUMNS_H
#define PASSEL_SOLVERS_HEAVY_COLUMNS_H

#include "solvers/basis.h"

typedef struct {
    column_basis basis; /* in which the Hessian among them is diagonal; count 0 if there are none */
    double curvature[MOST_BASIS_COLUMNS];
    double light_trace; /* of the Hessian among the other features */
    double light_share; /* that over the heaviest column's entry */
} heavy_columns;

/* Sets their entries of `out`, unless NULL, to inverse * in. Returns in.inverse.in. */
double heavy_columns_solve(const heavy_columns *heavy, const double *in, double *out);
/* Exchanges their entries of a vector over the features with the items of `held`. */
void heavy_columns_swap(const heavy_columns *heavy, double *vector, double *held);

#endif
