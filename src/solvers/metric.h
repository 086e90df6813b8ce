/* A stand-in for a step model's Hessian in which the lasso is quick to solve: the covariance of the
 * heaviest members from a sample of the rows, the variances of the others, and without an intercept
 * the outer product of the mean row. */
#ifndef PASSEL_SOLVERS_METRIC_H
#define PASSEL_SOLVERS_METRIC_H

#include "solvers/dense_lasso.h"
#include "solvers/step_model.h"

typedef struct {
    step_model *model;
    double *spread;  /* each member's variance, times the model's mass */
    double *inverse; /* of the diagonal; 0 for the block's members */
    int32_t *slot;   /* for gram_estimate */

    dense_lasso block;
    uint32_t *member;   /* in each place of the block; NULL before it is built */
    double *covariance; /* per unit of mass */
    column_basis basis; /* of the covariance */
    double *block_mean, *block_moves;
    /* The share of each variance that is added for what the sample missed. It dies away, because
     * it slows the steps along collinear columns, until metric_doubt raises it. */
    double doubt;
    bool exact;      /* the sample had every row */
    double coupling; /* the sum of a member's squared correlations in the block, on average */
    int uses;        /* sweeps since the block was sampled; the caller counts them */
    double past_uses;
    uint64_t builds;
    arena block_memory;
} metric;

/* Check `memory->failed` afterwards. */
void metric_start(metric *shape, step_model *model, arena *memory);
/* For the set's present members. Check its `member_memory.failed` afterwards. */
void metric_take_members(metric *shape);
/* Follows a new model. The block is sampled anew if the members have changed, or if `may_sample`
 * and it has served for long. */
passel_status metric_update(metric *shape, bool may_sample, passel_error *error);
/* Lists the block's sample, and what the metric has learnt. Reading follows metric_take_members. */
void metric_keep(metric *shape, ledger *notes);
void metric_stop(metric *shape);

/* The point is origin + step. */
typedef struct {
    const double *origin, *step, *gradient;
    double penalty, length;
} proximal_request;

/* Readies the metric for a run of requests that starts far from the last. */
void metric_aim(metric *shape, proximal_request request);
/* Trusts the block less, after a move on which the Hessian was `excess` times the metric. Returns
 * false if it cannot. */
bool metric_doubt(metric *shape, proximal_request request, double excess);
/* The move that minimises gradient.move + move.metric.move / (2 length) + penalty |point + move|_1.
 */
void metric_solve(metric *shape, proximal_request request, double *move);

#endif
