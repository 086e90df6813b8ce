/* Newton's method on the weights, in float64, by preconditioned conjugate gradients. It does not
 * mind how the features are scaled or correlated. */
#ifndef PASSEL_SOLVERS_NEWTON_H
#define PASSEL_SOLVERS_NEWTON_H

#include "solvers/curvature.h"

typedef struct {
    sweeper *sweep;
    problem *task;
    curvature_model model;
    double *row_curvature;
    double *residual, *step, *direction;
    double objective;
    double gap_estimate;
    bool rows_moving;       /* the last step changed a margin that matters by more than 0.1 */
    double nonlinearity;    /* the rows' share of the last gap, over the squared decrement */
    double imbalance_reach; /* bounds the squared move of u per unit of sum(a y) taken off */
    int sweeps_since_build;
    int last_sweeps;
    double length;
    bool compensated; /* the values are so large that sums over the rows must be */
    double *spare_product;
    arena memory;
} newton;

/* Starts from the problem's weights and products if `warm`. Call newton_stop either way. */
passel_status newton_start(newton *state, sweeper *sweep, bool warm, passel_error *error);
/* Leaves better weights and a dual point in the problem, and sets `objective` and `gap_estimate`.
 */
passel_status newton_step(newton *state, passel_error *error);
/* Lists what lasts from one step to the next. */
void newton_keep(newton *state, ledger *notes);
void newton_stop(newton *state);

#endif
