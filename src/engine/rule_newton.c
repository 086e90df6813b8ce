/* Newton's method as a rule: an epoch is one step, and all workers read one copy of the weights. */
#include "engine/rule.h"
#include "solvers/newton.h"

/* A row with a huge value blocks its feature until its curvature has died away, by a factor of e a
 * step, and meanwhile nothing else shows progress. float32's range takes 180 such steps. */
enum { PATIENCE = 10, PATIENCE_WHILE_ROWS_MOVE = 400 };

/* The hinge's rows can reach their kinks one a step, and each move of the centres (smoothing.h) may
 * raise the objective. */
enum { PATIENCE_AT_KINKS = 60 };

typedef struct {
    newton solver;
    stall_watch objective, gap;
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
    int64_t waited = min_of(stall_wait(&run->objective, run->solver.objective, 1 - 1e-11),
                            stall_wait(&run->gap, outcome->gap + 1e-15, 0.5));
    int patience = run->solver.task->loss == LOSS_HINGE ? PATIENCE_AT_KINKS : PATIENCE;
    outcome->stalled = waited >= (run->solver.rows_moving ? PATIENCE_WHILE_ROWS_MOVE : patience);
    return PASSEL_OK;
}

static void stop(void *state) {
    newton_run *run = state;
    newton_stop(&run->solver);
}

const rule RULE_NEWTON = {.name = "newton",
                          .state_size = sizeof(newton_run),
                          .start = start,
                          .epoch = epoch,
                          .stop = stop};
