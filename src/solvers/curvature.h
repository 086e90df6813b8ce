/* An approximate inverse of the Hessian, to precondition Newton's equations: a Cholesky factor on
 * the features with the most curvature, from a sample of the rows, and the diagonal elsewhere. */
#ifndef PASSEL_SOLVERS_CURVATURE_H
#define PASSEL_SOLVERS_CURVATURE_H

#include "solvers/heavy_columns.h"
#include "solvers/sweep.h"

typedef struct {
    sweeper *sweep;
    problem *task;
    double *diagonal;
    int32_t *slot; /* a feature's place in the block, or -1 */
    int max_order, order;
    uint32_t *member;   /* the feature in each place, ascending, so the intercept is last */
    double *factor;     /* order by order, by columns, in the lower triangle */
    column_basis basis; /* of the factor */
    heavy_columns heavy;
    double *solution;
    uint64_t builds;
    arena block_memory;
} curvature_model;

/* The least that a build may cost. */
enum { LEAST_BUILD_SWEEPS = 4 };

/* What a float64 sweep costs on one core, in nanoseconds. The costs of the rules and of the block
 * are modelled in this unit, never timed, so that a run repeats. */
double sweep_cost(const problem *task);
/* The most features that a block can hold for this cost. */
int curvature_order_within(const problem *task, double cost);

/* Check `memory->failed` afterwards. */
void curvature_start(curvature_model *model, sweeper *sweep, arena *memory);
/* For the Hessian I + C sum(row_curvature x x'), at a cost of about `sweeps` sweeps. */
passel_status curvature_build(curvature_model *model, const double *row_curvature, double sweeps,
                              passel_error *error);
/* Sets out = inverse * in, and returns in.out. */
double curvature_solve(const curvature_model *model, const double *in, double *out);
/* Lists the last build. */
void curvature_keep(curvature_model *model, ledger *notes);
void curvature_stop(curvature_model *model);

#endif
