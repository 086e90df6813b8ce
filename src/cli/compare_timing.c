/* Evaluating the objective after every epoch would cost as much as training. So a traced run finds
 * the epoch that reaches the accuracy, and an untraced run that stops there gives the time. */
#include "cli/compare.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { FIRST_TRACE_EPOCHS = 16, TRACE_GROWTH = 4 };
static const double REFERENCE_MARGIN = 1e-3;

typedef struct {
    const passel_machine *machine;
    const passel_data *data;
    const passel_options *options;
    double optimum_floor;
} trial;

static passel_status train(const trial *job, int64_t epochs, bool traced, timed_run *run,
                           passel_error *error) {
    passel_options options = *job->options;
    options.max_epochs = epochs;
    options.prove_every_epoch = traced;
    /* A traced run is not timed, so its delays need only make it choose the same rule. */
    options.delay = traced ? fmin(options.delay, DBL_MIN) : options.delay;
    passel_status status =
        curve_train(job->machine, job->data, options, &run->report, &run->path, error);
    run->error = fmin(run->report.gap, compare_error(run->report.objective, job->optimum_floor));
    run->reached = run->error <= options.tolerance;
    return status;
}

/* 0 if no epoch reaches the accuracy. */
static int64_t first_epoch_within(const trial *job, const timed_run *traced) {
    for (int64_t i = 0; i < traced->path.count; i++)
        if (compare_error(traced->path.points[i].objective, job->optimum_floor) <=
            job->options->tolerance)
            return i + 1;
    return traced->reached ? traced->path.count : 0;
}

/* Whether a higher limit than `epochs` would have let the run go on. */
static bool was_cut_short(const trial *job, const timed_run *run, int64_t epochs) {
    return run->report.outcome == PASSEL_LIMIT_REACHED && run->path.count >= epochs &&
           epochs < job->options->max_epochs;
}

static int64_t within_limit(const trial *job, int64_t epochs) {
    return epochs < job->options->max_epochs ? epochs : job->options->max_epochs;
}

/* A run stops itself only on a proof, which for SGD comes long after the accuracy. */
static passel_status trace(const trial *job, timed_run *traced, passel_error *error) {
    for (int64_t epochs = FIRST_TRACE_EPOCHS;; epochs *= TRACE_GROWTH) {
        if (train(job, within_limit(job, epochs), true, traced, error))
            return error->status;
        if (first_epoch_within(job, traced) || !was_cut_short(job, traced, epochs))
            return PASSEL_OK;
    }
}

/* Leaves `run` as the last of ever shorter runs that still reaches the accuracy. A run of
 * `too_few` epochs is known not to. */
static passel_status shorten(const trial *job, int64_t too_few, timed_run *run,
                             passel_error *error) {
    timed_run other = {0};
    passel_status status = PASSEL_OK;
    while (run->path.count - 1 > too_few) {
        status = train(job, run->path.count - 1, false, &other, error);
        if (status != PASSEL_OK || !other.reached || other.path.count >= run->path.count)
            break;
        timed_run longer = *run;
        *run = other;
        other = longer;
    }
    free(other.path.points);
    return status;
}

/* The trace only guides: a lock-free run never repeats, and its proofs end some classes sooner. */
static passel_status time_from(const trial *job, int64_t epochs, timed_run *run,
                               passel_error *error) {
    for (int64_t too_few = 0;; epochs = within_limit(job, epochs + 1 + epochs / 8)) {
        if (train(job, epochs, false, run, error))
            return error->status;
        if (run->reached)
            return shorten(job, too_few, run, error);
        if (!was_cut_short(job, run, epochs))
            return PASSEL_OK;
        too_few = epochs;
    }
}

/* The clock of the untraced run with the objectives of the traced one, then the run's own end. */
static void join_paths(timed_run *run, const curve *traced) {
    curve *path = &run->path;
    path->points[path->count - 1] =
        (curve_point){run->report.seconds, run->report.passes, run->report.objective};
    for (int64_t i = 0; i < path->count - 1; i++)
        path->points[i].objective = i < traced->count ? traced->points[i].objective : NAN;
}

passel_status compare_time(const passel_machine *machine, const passel_data *data,
                           const passel_options *options, double optimum_floor, timed_run *run,
                           passel_error *error) {
    const trial job = {machine, data, options, optimum_floor};
    timed_run traced = {0};
    passel_status status = trace(&job, &traced, error);
    if (status == PASSEL_OK) {
        int64_t epochs = first_epoch_within(&job, &traced);
        status = time_from(&job, epochs ? epochs : options->max_epochs, run, error);
    }
    if (status == PASSEL_OK)
        join_paths(run, &traced.path);
    free(traced.path.points);
    return status;
}

passel_status compare_find_floor(const passel_machine *machine, const passel_data *data,
                                 const passel_options *common, double *optimum_floor,
                                 passel_error *error) {
    passel_options options = *common;
    options.tolerance *= REFERENCE_MARGIN;
    options.max_epochs = 0;
    options.max_seconds = 0;
    options.delay = 0;
    passel_model *model = NULL;
    passel_report report;
    if (passel_train(machine, data, &options, &model, &report, error))
        return error->status;
    passel_model_free(model);
    *optimum_floor = report.objective * (1 - report.gap);
    if (report.gap <= common->tolerance / 10)
        return PASSEL_OK;
    snprintf(error->message, sizeof error->message,
             "the optimum can be proven only within %.1e, too loosely to judge --tol %g",
             report.gap, common->tolerance);
    return error->status = PASSEL_BAD_USAGE;
}
