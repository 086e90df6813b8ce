/* The features that an L1 solver works on: those with a weight, and those nearest to needing one.
 * A vector over the members has the intercept after them, and comes from working_set_vector. */
#ifndef PASSEL_SOLVERS_WORKING_SET_H
#define PASSEL_SOLVERS_WORKING_SET_H

#include "solvers/packed_rows.h"

typedef struct {
    problem *task;
    sweeper *sweep;
    int64_t count;
    uint32_t *feature; /* of each member, ascending */
    uint64_t *bits;    /* one for each feature: whether it is a member */
    packed_rows packed;
    bool is_packed;
    int64_t too_many; /* the fewest members that have not fitted in the packed copy */
    double *wide;     /* a vector over all features, for sweeps without that copy */
    arena memory;
    arena member_memory; /* released when the members change */
} working_set;

typedef struct {
    int64_t violators; /* features that need a weight and were not members */
    bool changed;
    double typical_pull; /* of those chosen: C times a sum, over the L1 ratio */
} set_review;

/* Starts with no members. Call working_set_stop either way. */
passel_status working_set_start(working_set *set, sweeper *sweep, passel_error *error);
/* Chooses the members anew, if that is called for. The sweeper's total must be the sum of the rows
 * by their duals, and `support` the number of weights that are not 0. */
passel_status working_set_review(working_set *set, int64_t support, set_review *found,
                                 passel_error *error);
/* Lists the members. */
void working_set_keep(working_set *set, ledger *notes);
void working_set_stop(working_set *set);

/* Zeroed, and valid until the members change. Check `member_memory.failed` afterwards. */
double *working_set_vector(working_set *set);
/* Copies the members' entries and the intercept out of a vector over all features. */
void working_set_gather(const working_set *set, const double *wide, double *vector);
/* As sweep_run, on vectors over the members. */
void working_set_sweep(working_set *set, sweep_job job, double *total);
/* In the unit of sweep_cost. */
double working_set_sweep_cost(const working_set *set);

/* In a loop over the members, the last entry of the tallies is a maximum and not a sum. */
enum { TALLY_GREATEST = TALLY_SIZE - 1 };
/* Over the members, without the intercept. Parallel where they are enough to repay a barrier. */
tally for_members(const working_set *set, loop_body *body, void *context);

#endif
