/* A second-order model of the losses around the weights, on a working set. The intercept takes its
 * best value for any step, which centres the columns. The Hessian is
 *     C sum(row_curvature x x') + ridge + damping. */
#ifndef PASSEL_SOLVERS_STEP_MODEL_H
#define PASSEL_SOLVERS_STEP_MODEL_H

#include "solvers/working_set.h"

typedef struct {
    working_set *set;
    problem *task;
    double *row_curvature;
    bool compensated; /* the sum for `pull` */
    int64_t support;  /* the weights that are not 0 */
    double objective;
    /* A member with no curvature moves its rows' products by at most 1 over this. The damping that
     * does so is in proportion to its violation, and vanishes at the optimum. */
    double caution;
    double *zeros;
    double *weights;
    double *pull;  /* C times the sum of the rows by their duals, once the intercept has moved */
    double *mean;  /* of the rows, by their curvature */
    double *scale; /* the root mean square of each column's nonzeros */
    double *damping;
    double mass;           /* the intercept's curvature */
    double intercept_step; /* the best while the weights stay */
} step_model;

/* For the set's present members. Check its `member_memory.failed` afterwards. */
void step_model_take_members(step_model *model);
/* From the problem's duals, and `row_curvature`. */
void step_model_update(step_model *model, bool damps_intercept);
/* Sets the intercept's entry to its answer to the rest of `step`. */
void step_model_answer(const step_model *model, double *step);
/* Completes the step with the intercept's, and leaves each row's product with it in the problem's
 * dual_shift. */
void step_model_multiply(const step_model *model, double *step);

static inline double penalty_of(double ratio, double weight) {
    return ratio * fabs(weight) + (1 - ratio) * weight * weight / 2;
}

/* ratio (|point + move| - |point|) + gradient * move, without cancelling where the sign stays. */
static inline double chord_of(double ratio, double point, double move, double gradient) {
    double end = point + move, side = copysign(ratio, end != 0 ? end : point);
    return (gradient + side) * move + (side * point - ratio * fabs(point));
}

#endif
