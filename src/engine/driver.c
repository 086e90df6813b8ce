#include "engine/driver.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/best.h"
#include "engine/pacing.h"

#include <math.h>
#include <stdlib.h>

double drive_passes(const problem *task) {
    return task->visits / (double)max_of(1, rows_nonzeros(task->rows));
}

static void tell_progress(const drive *job, const drive_result *result, double estimate,
                          bool proven) {
    if (!job->options->on_progress)
        return;
    passel_progress progress = {.label = job->label,
                                .epoch = result->epochs,
                                .seconds = clock_seconds() - job->start_time,
                                .passes = drive_passes(job->task),
                                .objective = proven ? result->proof.objective : NAN,
                                .gap = proven ? certificate_gap(result->proof) : fmin(1, estimate),
                                .proven = proven,
                                .traffic = job->task->traffic,
                                .model = proven ? job->model : NULL};
    job->options->on_progress(&progress, job->options->progress_context);
}

static passel_status prove(const drive *job, void *state, best_so_far *best, drive_result *result,
                           passel_error *error) {
    certificate latest;
    if (result->last_rule->offer)
        result->last_rule->offer(state);
    if (certify(job->sweep, &latest, error))
        return error->status;
    result->proof = best_offer(best, latest);
    return result->last_rule->wanders ? best_keep(best, error) : PASSEL_OK;
}

/* Whether the first rule has overrun its forecast, and is not about to finish. */
static bool over_budget(const drive *job, const drive_result *result, double gap) {
    return job->chosen->fallback && result->last_rule != job->chosen->fallback &&
           (double)result->epochs > job->chosen->epoch_budget && gap > 30 * job->options->tolerance;
}

static bool ends_run(drive_result *result, bool converged, bool limited, bool stalled) {
    result->outcome =
        converged ? PASSEL_CONVERGED : (limited ? PASSEL_LIMIT_REACHED : PASSEL_STALLED);
    return converged || limited || stalled;
}

static passel_status run_epochs(const drive *job, void *state, best_so_far *best,
                                drive_result *result, passel_error *error) {
    const passel_options *options = job->options;
    const rule *current = result->last_rule;
    pacing pace = pacing_start(options->tolerance, current->wanders);
    /* Where the user's own limit bounds the run, it is not given up for being slow. */
    bool bounded = options->max_epochs > 0 || options->max_seconds > 0;
    for (;;) {
        epoch_outcome outcome = {.gap = certificate_gap(result->proof)};
        if (current->epoch(state, &outcome, error))
            return error->status;
        int64_t epochs = ++result->epochs;
        outcome.stalled |= over_budget(job, result, outcome.gap);
        bool limited = problem_must_stop(job->task) || epochs == options->max_epochs;
        bool proven = pacing_is_due(&pace, epochs, outcome.gap) || limited || outcome.stalled ||
                      options->prove_every_epoch;
        if (proven && prove(job, state, best, result, error))
            return error->status;
        tell_progress(job, result, outcome.gap, proven);
        if (!proven)
            continue;
        double gap = certificate_gap(result->proof);
        bool surprised = pacing_observe(&pace, epochs, outcome.gap, gap);
        outcome.stalled |= pacing_is_hopeless(&pace, epochs, gap) && !bounded;
        if (ends_run(result, gap <= options->tolerance, limited, outcome.stalled))
            return PASSEL_OK;
        if (surprised && current->repair)
            current->repair(state);
    }
}

/* Sets the products of the problem's weights, and keeps those if they are the best so far. */
static passel_status warm_up(const drive *job, best_so_far *best, drive_result *result,
                             passel_error *error) {
    problem *task = job->task;
    sweep_run(job->sweep, (sweep_job){.vector = task->weights, .product = task->product});
    double objective = problem_loss(task, &task->losses) + problem_penalty(task);
    result->proof = best_offer(best, (certificate){objective, objective});
    return best_keep(best, error);
}

static passel_status run_rule(const drive *job, const rule *chosen, bool warm, best_so_far *best,
                              drive_result *result, passel_error *error) {
    if (warm && warm_up(job, best, result, error))
        return error->status;
    if (warm)
        best_restore(best);
    void *state = calloc(1, chosen->state_size);
    if (!state)
        return FAIL_NO_MEMORY(error);
    rule_setting setting = {.task = job->task,
                            .sweep = job->sweep,
                            .seating = &job->chosen->seating,
                            .scale = job->chosen->scale,
                            .step = job->options->step,
                            .record = job->record,
                            .warm = warm && best->weights,
                            .last_resort = !job->chosen->fallback};
    result->last_rule = chosen;
    passel_status status = chosen->start(state, &setting, error);
    if (status == PASSEL_OK)
        status = run_epochs(job, state, best, result, error);
    chosen->stop(state);
    free(state);
    best_restore(best);
    return status;
}

passel_status drive_class(const drive *job, bool warm, drive_result *result, passel_error *error) {
    const method *chosen = job->chosen;
    double base = job->task->base_objective;
    *result = (drive_result){{base, base},
                             base > 0 ? PASSEL_LIMIT_REACHED : PASSEL_CONVERGED,
                             .last_rule = chosen->first_rule};
    best_so_far best = best_start(job->task);
    passel_status status = PASSEL_OK;
    if (base > 0 && !job->task->stopped)
        status = run_rule(job, chosen->first_rule, warm, &best, result, error);
    if (status == PASSEL_OK && result->outcome == PASSEL_STALLED && chosen->fallback)
        status = run_rule(job, chosen->fallback, true, &best, result, error);
    best_restore(&best);
    arena_release(&best.memory);
    return status;
}
