/* Dual coordinate ascent on one worker's rows, against a float32 view of the weights. */
#ifndef PASSEL_SOLVERS_DUAL_ASCENT_H
#define PASSEL_SOLVERS_DUAL_ASCENT_H

#include "solvers/lane.h"
#include "solvers/problem.h"
#include "solvers/row_step.h"

/* What all workers use for one epoch. A dual's change of d moves a view by d * reach * x, and the
 * worker's own intercept by d * intercept_reach. Both include the number of copies that move at
 * once, which makes their mean an ascent step however alike their rows are. */
typedef struct ascent_epoch {
    const problem *task;
    float *logit;  /* of each row's dual; for the other losses, the margin last seen */
    uint8_t *rest; /* the epochs for which a row is passed over */
    double drift;  /* how far a margin may move in an epoch */
    double reach, intercept_reach, intercept;
    double step_caution;                  /* scales the stiffness that a step reckons with */
    double negligible_gap;                /* a row nearer its optimum than this is not updated */
    double negligible_dual, longest_rest; /* a logistic row with less may rest, for up to so long */
    double norm_cap;                      /* keeps outliers out of ASCENT_STIFFNESS */
    bool stirs;                           /* the rows of one call may change places */
    bool shares_view; /* with others, whose entries a row's zeros must leave alone */
    dot_float_kernel *dot;
    add_float_kernel *add;
    /* With a lane, those kernels go unused. Cold entries then move by `cold_reach` of the reach,
     * and count for `cold_stiffness` of their squares. */
    lane *lane;
    double cold_reach, cold_stiffness;
} ascent_epoch;

/* Sets `logit` from the problem's duals. */
void dual_ascent_resume(ascent_epoch *epoch);
/* Lists the arrays by row. */
void dual_ascent_keep(const ascent_epoch *epoch, ledger *notes);
/* Visits the blocks of rows in order, and adds to `found`. */
void dual_ascend(const ascent_epoch *epoch, float *view, const span *blocks, int count,
                 tally *found);

#endif
