/* Newton's method as a rule: an epoch is one step, and all workers read one copy of the weights. */
#include "engine/rule.h"
#include "solvers/newton.h"

typedef struct {
    newton solver;
    step_watch watch;
} newton_run;

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    newton_run *run = state;
    return newton_start(&run->solver, setting->sweep, setting->warm, error);
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    newton_run *run = state;
    if (newton_step(&run->solver, error))
        return error->status;
    outcome->gap = run->solver.gap_estimate;
    outcome->stalled = steps_stalled(&run->watch, run->solver.task->loss, run->solver.objective,
                                     outcome->gap, run->solver.rows_moving);
    return PASSEL_OK;
}

static void stop(void *state) {
    newton_run *run = state;
    newton_stop(&run->solver);
}

static void keep(void *state, ledger *notes) {
    newton_run *run = state;
    newton_keep(&run->solver, notes);
    LEDGER_ITEM(notes, run->watch);
}

const rule RULE_NEWTON = {.name = "newton",
                          .state_size = sizeof(newton_run),
                          .start = start,
                          .epoch = epoch,
                          .stop = stop,
                          .keep = keep};
