/* Stochastic gradient steps on the loss, against a float32 view whose last entry is the intercept.
 * The penalty is no part of a row's step, which therefore touches only the row's features. */
#ifndef PASSEL_SOLVERS_SGD_H
#define PASSEL_SOLVERS_SGD_H

#include "solvers/problem.h"

typedef struct {
    const problem *task;
    double reach; /* a row moves the view by reach * y * x, times minus the loss's slope */
    double intercept_scale; /* the intercept moves as would a feature whose square is this */
    /* The most that a step changes its own row's margin. It binds only on outlying rows, or while
     * the step size is too large, and keeps either from throwing the weights far out. */
    double longest_move;
    const uint32_t *intercept_column;
    /* The slopes are a dual point. Two running means of them smooth it: this, and the problem's. */
    float *recent_dual;
    double forgetting;   /* the weight of the newest term in each mean */
    const float *frozen; /* to take the slopes at, in place of the view; may be NULL */
} sgd_epoch;

enum { SGD_VISITS };

/* Visits the blocks of rows in order, and adds to `found`. */
void sgd_descend(const sgd_epoch *epoch, dot_float_kernel *dot, add_float_kernel *add, float *view,
                 const span *blocks, int count, tally *found);

#endif
