/* Proximal Newton steps as a rule: an epoch is one step, on one copy of the weights. */
#include "engine/rule.h"
#include "solvers/proximal.h"

typedef struct {
    proximal solver;
    step_watch watch;
} proximal_run;

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    proximal_run *run = state;
    return proximal_start(&run->solver, setting->sweep, setting->warm, error);
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    proximal_run *run = state;
    proximal *solver = &run->solver;
    if (proximal_step(solver, error))
        return error->status;
    /* The estimate is exact but for features outside the working set. So a proof that has failed is
     * no reason to put off the next one. */
    outcome->gap = solver->gap_estimate <= solver->task->tolerance ? 0 : solver->gap_estimate;
    outcome->stalled = steps_stalled(&run->watch, solver->task->loss, proximal_objective(solver),
                                     solver->gap_estimate, solver->rows_moving);
    return PASSEL_OK;
}

static void stop(void *state) {
    proximal_run *run = state;
    proximal_stop(&run->solver);
}

static void keep(void *state, ledger *notes) {
    proximal_run *run = state;
    proximal_keep(&run->solver, notes);
    LEDGER_ITEM(notes, run->watch);
}

const rule RULE_PROXIMAL = {.name = "proximal",
                            .state_size = sizeof(proximal_run),
                            .start = start,
                            .epoch = epoch,
                            .stop = stop,
                            .keep = keep};
