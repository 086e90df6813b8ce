/* Proximal Newton steps on a working set, for any penalty with an L1 part. */
#ifndef PASSEL_SOLVERS_PROXIMAL_H
#define PASSEL_SOLVERS_PROXIMAL_H

#include "solvers/descent.h"
#include "solvers/stages.h"

typedef struct {
    problem *task;
    working_set set;
    step_model model;
    metric shape;
    descent solve;
    float *least_curvature; /* of each row: see tangent_learn */

    stages path;
    bool stage_solved;
    double objective, penalty; /* at the stage's C */
    double gap_estimate;
    bool rows_moving;
    int64_t steps;
    double mend_below; /* the slack at which mending is tried, over the gap that is allowed */
    bool keeps_flat_rows;

    /* Since the last review of the set: */
    double first_fall, last_fall, spent;
    bool settled; /* it found next to nothing missing, and that near the optimum */
    arena memory;
} proximal;

/* If `warm`, starts from the problem's weights and products. Call proximal_stop either way. */
passel_status proximal_start(proximal *state, sweeper *sweep, bool warm, passel_error *error);
/* Leaves better weights and a dual point in the problem, and sets `gap_estimate`. */
passel_status proximal_step(proximal *state, passel_error *error);
/* Of the smooth losses, at the problem's own C. */
double proximal_objective(const proximal *state);
/* Lists what lasts from one step to the next. */
void proximal_keep(proximal *state, ledger *notes);
void proximal_stop(proximal *state);

#endif
