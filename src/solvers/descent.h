/* Minimises a step model plus the L1 penalty, by proximal steps in a metric, each made conjugate to
 * the last. Once the signs have settled that is preconditioned conjugate gradients. */
#ifndef PASSEL_SOLVERS_DESCENT_H
#define PASSEL_SOLVERS_DESCENT_H

#include "solvers/metric.h"

/* The members' part of the duality gap, if the model is right. */
typedef struct {
    double gap;
    double misfit; /* the same, were it not for scaling the duals down to fit the worst member */
    double slack;  /* the misfit with no member's part cancelling another's */
} member_gap;

typedef struct {
    step_model *model;
    metric *shape;
    /* A mending descent starts from no weights, and with no ridge or damping: see descent_mend. */
    bool mends;
    double penalty; /* of the L1 norm */
    const double *origin;
    double *step, *pull, *gradient;
    double *direction, *bend; /* the last direction, and the Hessian's product with it */
    double *move;
    double curvature; /* direction.bend */
    double length;    /* of the proximal steps */
    double fall;      /* of the model so far */
    double promise;   /* the fall that the last proximal step would have had at length 1 */
    bool clean;       /* no member that was to become 0 has been left just beside it */
    int sweeps;
} descent;

/* For the set's present members. Check its `member_memory.failed` afterwards. */
void descent_take_members(descent *run, metric *shape);
/* Starts at the model's weights. */
void descent_begin(descent *run);
/* Starts on the least change of the duals that brings every pull within `reach`. Its `step` moves
 * the duals, and is not for the weights. */
void descent_mend(descent *run, double reach);
/* One sweep. Returns false if no descent, or no time, is left. If `tidy`, prefers to end clean. */
bool descent_advance(descent *run, bool tidy);
/* If `damped`, as if the damping were part of
 * the losses, which tells how well the model has been solved. */
member_gap descent_gap(const descent *run, bool damped);

#endif
