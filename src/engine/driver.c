#include "engine/driver.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/best.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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
                                .traffic = job->task->traffic};
    job->options->on_progress(&progress, job->options->progress_context);
}

static passel_status prove(const drive *job, void *state, drive_result *result,
                           passel_error *error) {
    if (result->last_rule->offer)
        result->last_rule->offer(state);
    return certify(job->sweep, &result->proof, error);
}

/* A rule that was cut short, or whose float32 views overflowed, can be worse than no weights at
 * all. What the certificate proved of the optimum still holds. */
static void keep_no_worse_than_nothing(problem *task, certificate *proof) {
    double intercept = problem_base_intercept(task);
    double objective = problem_base_objective(task);
    if (proof->objective <= objective * (1 + 1e-12))
        return;
    double floor = fmax(0, proof->objective * (1 - 1e-12) - proof->excess);
    memset(task->weights, 0, task->rows->column_count * sizeof *task->weights);
    task->weights[task->rows->column_count] = intercept;
    *proof = (certificate){objective, fmin(objective, objective * (1 + 1e-12) - floor)};
}

static bool past_limits(const drive *job, const drive_result *result) {
    return result->epochs == job->options->max_epochs || clock_seconds() >= job->task->deadline;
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

static passel_status run_epochs(const drive *job, void *state, drive_result *result,
                                passel_error *error) {
    const rule *current = result->last_rule;
    double tolerance = job->options->tolerance;
    double caution = 1; /* how far the last certificate was above its estimate */
    for (;;) {
        epoch_outcome outcome = {0};
        if (current->epoch(state, &outcome, error))
            return error->status;
        result->epochs++;
        outcome.stalled |= over_budget(job, result, outcome.gap);
        bool hopeful = outcome.gap * caution <= tolerance, limited = past_limits(job, result);
        bool proven = hopeful || limited || outcome.stalled || job->options->prove_every_epoch;
        if (proven && prove(job, state, result, error))
            return error->status;
        tell_progress(job, result, outcome.gap, proven);
        bool converged = proven && certificate_gap(result->proof) <= tolerance;
        if (ends_run(result, converged, limited, outcome.stalled))
            return PASSEL_OK;
        if (!hopeful)
            continue;
        double surprise = certificate_gap(result->proof) / outcome.gap;
        caution = fmin(surprise, 4);
        if (surprise > 4 && current->repair)
            current->repair(state);
    }
}

/* The user's own limit bounds the run, and then it is not given up early. */
static passel_status wander(const drive *job, void *state, best_so_far *best, drive_result *result,
                            passel_error *error) {
    const passel_options *options = job->options;
    bool bounded = options->max_epochs > 0 || options->max_seconds > 0;
    for (;;) {
        epoch_outcome outcome = {0};
        if (result->last_rule->epoch(state, &outcome, error))
            return error->status;
        result->epochs++;
        bool limited = past_limits(job, result);
        bool proven =
            result->epochs >= best->due || limited || outcome.stalled || options->prove_every_epoch;
        if (proven) {
            if (prove(job, state, result, error))
                return error->status;
            result->proof = best_offer(best, result->proof, result->epochs);
            outcome.stalled |= best_is_hopeless(best, result->epochs) && !bounded;
        }
        double gap = certificate_gap(best->proof);
        tell_progress(job, result, gap, proven);
        if (ends_run(result, proven && gap <= options->tolerance, limited, outcome.stalled))
            return PASSEL_OK;
    }
}

static passel_status run_keeping_best(const drive *job, void *state, drive_result *result,
                                      passel_error *error) {
    arena memory = {0};
    best_so_far best = best_start(job->task, &memory);
    passel_status status =
        memory.failed ? FAIL_NO_MEMORY(error) : wander(job, state, &best, result, error);
    if (status == PASSEL_OK)
        best_restore(&best);
    arena_release(&memory);
    return status;
}

static passel_status run_rule(const drive *job, const rule *chosen, drive_result *result,
                              passel_error *error) {
    void *state = calloc(1, chosen->state_size);
    if (!state)
        return FAIL_NO_MEMORY(error);
    rule_setting setting = {.task = job->task,
                            .sweep = job->sweep,
                            .seating = &job->chosen->seating,
                            .scale = job->chosen->scale,
                            .step = job->options->step,
                            .record = job->record,
                            .warm = result->epochs > 0,
                            .last_resort = !job->chosen->fallback};
    result->last_rule = chosen;
    passel_status status = chosen->start(state, &setting, error);
    if (status == PASSEL_OK)
        status = (chosen->wanders ? run_keeping_best : run_epochs)(job, state, result, error);
    chosen->stop(state);
    free(state);
    return status;
}

passel_status drive_class(const drive *job, drive_result *result, passel_error *error) {
    *result = (drive_result){0};
    if (run_rule(job, job->chosen->first_rule, result, error))
        return error->status;
    if (result->outcome == PASSEL_STALLED && job->chosen->fallback &&
        run_rule(job, job->chosen->fallback, result, error))
        return error->status;
    keep_no_worse_than_nothing(job->task, &result->proof);
    return PASSEL_OK;
}
