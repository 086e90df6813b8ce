/* The rows' side of a Newton step. The dual point comes from the step's own linear model:
 * a = -slope - curvature * (change of the product). The rows' gaps are then of fourth order in the
 * step, and what is left is the residual of the step's equations. That proves far more than the
 * gradient at the new weights would. */
#ifndef PASSEL_SOLVERS_TANGENT_H
#define PASSEL_SOLVERS_TANGENT_H

#include "solvers/problem.h"

/* Sets the products unless `warm`, starts the smoothing, and returns the smooth objective. */
double tangent_start(problem *task, bool warm);

typedef struct {
    double dual_mass; /* the sum of |dual| times the row's norm */
    double duals;
    double curved_rows;
} tangent;

/* Sets the problem's duals and `row_curvature` from its products. A row that adds next to nothing
 * to the objective and to the Hessian is given no curvature. `least_curvature` may be NULL. */
tangent tangent_take(problem *task, double objective, const float *least_curvature,
                     double *row_curvature);

/* A step can carry a row from a straight part of its loss across the bend, which the row's own
 * curvature gave no warning of. Gives such rows the secant's curvature as their least, and if
 * `forget` takes it from the others. The problem's dual_shift holds the products with the step. */
void tangent_learn(const problem *task, const double *row_curvature, bool forget,
                   float *least_curvature);

typedef struct {
    double loss, row_gaps;
    double clipped; /* about the squared move of u that keeping the duals in their box will cause */
    double clipped_work; /* the same for u.w, not squared */
    bool moving;         /* a margin that matters has changed by more than 0.1 */
} tangent_outcome;

/* The problem's dual_shift holds each row's product with a step. Adds `length` times that to the
 * products, and turns it into the shift of the duals that the whole step implies. */
tangent_outcome tangent_follow(problem *task, const double *row_curvature, double length);
/* What following with length 1 would give. Changes nothing. */
tangent_outcome tangent_foresee(const problem *task, const double *row_curvature);

#endif
