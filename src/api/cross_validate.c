/* Searches C by cross-validation. A fold trains on all the rows, with weight 0 on those that it
 * holds out, and starts from its own fits at the values of C before. */
#include "api/predict_data.h"
#include "api/train.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/numbers.h"
#include "engine/classes.h"
#include "engine/row_weights.h"
#include "validation/path.h"
#include "validation/search_parts.h"

#include <stdlib.h>

/* Of max_seconds. The refit starts close, and gets the rest. */
static const double SEARCH_SHARE = 0.8;
/* More folds keep no duals, which take 8 bytes a row each. */
enum { MOST_TRAILS = 20 };

static double c_at(const passel_cv_options *plan, double first_c, int step) {
    return plan->c_values ? plan->c_values[step] : ldexp(first_c, step);
}

static passel_status check_path(const passel_machine *machine, passel_options options,
                                const passel_cv_options *plan, passel_error *error) {
    if (plan->c_count < !!plan->c_values || plan->c_count > PASSEL_MAX_C_VALUES)
        return FAIL(error, PASSEL_BAD_USAGE, "a search takes 1 to %d values of C, not %d",
                    PASSEL_MAX_C_VALUES, plan->c_count);
    const bool chosen = plan->c_values || plan->first_c != 0;
    for (int k = 0; chosen && k < max_of(plan->c_count, 1); k++) {
        options.c = c_at(plan, plan->first_c, k);
        if (train_check(machine, &options, error))
            return error->status;
    }
    return PASSEL_OK;
}

static passel_status check_search(const passel_machine *machine, const passel_options *options,
                                  const passel_cv_options *plan, passel_error *error) {
    const metric *measure = NULL;
    if (train_check(machine, options, error) ||
        metric_find(plan->metric, options->loss, &measure, error))
        return error->status;
    if (plan->folds != 0 && (plan->folds < 2 || plan->folds > PASSEL_MAX_FOLDS))
        return FAIL(error, PASSEL_BAD_USAGE, "cross-validation takes 2 to %d folds, not %d",
                    PASSEL_MAX_FOLDS, plan->folds);
    return check_path(machine, *options, plan, error);
}

passel_status passel_cv_check_options(const passel_machine *machine, const passel_options *options,
                                      const passel_cv_options *plan, passel_error *error) {
    return check_search(machine, options, plan, error) ? error->status
                                                       : checkpoint_check(options, plan, error);
}

static passel_status survey_rows(const team *workers, search *job, passel_error *error) {
    const passel_options *options = job->options;
    population *all = &job->all;
    double *weights = NULL;
    if (row_weights_make(workers, all->data, options, &job->memory, &weights, error) ||
        (loss_named(options->loss) != LOSS_SQUARED &&
         classes_find(workers, all->data, weights, &job->memory, &all->labels, &all->class_count,
                      error)))
        return error->status;
    all->weights = weights;
    return options->balanced ? row_weights_balance(workers, all->data, options, all->labels,
                                                   all->class_count, weights, error)
                             : PASSEL_OK;
}

static double own_weight(const search *job, int64_t row) {
    return job->options->row_weights ? job->options->row_weights[row] : 1;
}

static passel_status make_room(search *job, passel_error *error) {
    const int64_t rows = job->all.data->rows.count;
    const int64_t steps = job->most_steps =
        job->plan->c_count ? job->plan->c_count : PATH_MOST_STEPS;
    validation_result *result = job->result;
    job->training_weights = ARENA_ARRAY(&job->memory, double, rows);
    job->tracks = ARENA_ARRAY(&job->memory, fold_track, job->folds.count);
    for (int k = 0; job->tracks && job->folds.count <= MOST_TRAILS && k < job->folds.count; k++)
        job->tracks[k].duals = (dual_trail){ARENA_ARRAY(&job->memory, float, rows),
                                            ARENA_ARRAY(&job->memory, float, rows)};
    result->steps = ARENA_ARRAY(&result->memory, passel_cv_step, steps);
    result->scores = ARENA_ARRAY(&result->memory, double, steps * job->folds.count);
    if (job->memory.failed || result->memory.failed)
        return FAIL_NO_MEMORY(error);
    for (int64_t i = 0; i < rows; i++)
        job->training_weights[i] = own_weight(job, i);
    result->shown = (passel_validation){.metric = job->measure->name,
                                        .folds = job->folds.count,
                                        .rare_classes = job->folds.rare_classes,
                                        .steps = result->steps};
    return PASSEL_OK;
}

static passel_status prepare(search *job, passel_error *error) {
    const passel_cv_options *plan = job->plan;
    team workers;
    if (check_search(job->machine, job->options, plan, error) ||
        metric_find(plan->metric, job->options->loss, &job->measure, error) ||
        team_start(&workers, job->machine, error))
        return error->status;
    passel_status status = survey_rows(&workers, job, error);
    team_stop(&workers);
    job->first_c = plan->first_c;
    if (!status && !plan->c_values && plan->first_c == 0)
        status = path_first_c(&job->all, job->options, &job->first_c, error);
    return status
               ? status
               : folds_make(&job->all, plan, job->options->seed, &job->memory, &job->folds, error);
}

static passel_options options_until(const search *job, double c, double deadline) {
    passel_options options = *job->options;
    options.c = c;
    if (options.max_seconds > 0)
        options.max_seconds = fmax(deadline - clock_seconds(), 1e-9);
    return options;
}

static row_selection held_out(const search *job, int fold) {
    const int64_t *start = job->folds.start;
    return (row_selection){job->all.data, job->folds.rows + start[fold],
                           start[fold + 1] - start[fold], job->all.weights,
                           .with_auc = job->measure->offset == offsetof(passel_scores, auc)};
}

static passel_status train_fold(search *job, int fold, double c, passel_report *report,
                                passel_error *error) {
    const row_selection held = held_out(job, fold);
    passel_options options = options_until(job, c, job->deadline);
    options.row_weights = job->training_weights;
    for (int64_t i = 0; i < held.count; i++)
        job->training_weights[held.rows[i]] = 0;
    passel_status status = track_advance(&job->tracks[fold], job->machine, held.data, options,
                                         job->book, report, error);
    for (int64_t i = 0; i < held.count; i++)
        job->training_weights[held.rows[i]] = own_weight(job, held.rows[i]);
    return status;
}

static passel_status score_fold(const search *job, int fold, double *score, passel_error *error) {
    const row_selection held = held_out(job, fold);
    team workers;
    if (team_start(&workers, job->machine, error))
        return error->status;
    passel_scores scores;
    passel_status status = score_rows(&workers, job->tracks[fold].latest, &held, &scores, error);
    team_stop(&workers);
    *score = metric_of(job->measure, &scores);
    return status;
}

static int64_t count_nonzero_weights(const passel_model *model) {
    int64_t count = 0;
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        for (int64_t j = 0; j < model->features->count; j++)
            count += model_vector(model, vector)[j] != 0;
    return count;
}

/* The caller's time is not the search's. */
static passel_status tell_fit(search *job, const passel_cv_fit *fit, passel_error *error) {
    double before = clock_seconds();
    passel_status status =
        job->plan->on_fit ? job->plan->on_fit(fit, job->plan->context, error) : PASSEL_OK;
    job->result->shown.seconds -= clock_seconds() - before;
    return status;
}

/* A fit that time or the caller has ended saved itself, and is to be taken up from there. What the
 * search still does with it is no part of the checkpoint. */
static void leave_unfinished_fit(search *job) {
    if (!job->book || !job->book->unfinished)
        return;
    job->book = NULL;
    job->result->shown.cut_short = true;
}

static passel_status run_fit(search *job, passel_cv_step *step, double *scores,
                             passel_error *error) {
    passel_validation *shown = &job->result->shown;
    const int fold = job->at.next_fold;
    if (!job->at.aimed)
        track_aim(&job->tracks[fold], step->c);
    job->at.aimed = true;
    passel_report report;
    if (search_note(job, false, error) || train_fold(job, fold, step->c, &report, error) ||
        score_fold(job, fold, &scores[fold], error))
        return error->status;
    leave_unfinished_fit(job);
    job->at = (search_place){.next_fold = fold + 1};
    const passel_model *model = job->tracks[fold].latest;
    step->worst_gap = fmax(step->worst_gap, report.gap);
    step->outcome = report.outcome > step->outcome ? report.outcome : step->outcome;
    step->nonzero_weights += (double)count_nonzero_weights(model) / shown->folds;
    shown->passes += report.passes;
    passel_cv_fit fit = {fold, shown->step_count, step->c, model, &report, scores[fold]};
    if (search_note_fit(job, &fit, error))
        return error->status;
    passel_status status = tell_fit(job, &fit, error);
    return status == PASSEL_INTERRUPTED && search_note(job, true, error) ? error->status : status;
}

/* Over the folds in which the metric is defined. False if there is none. */
static bool summarise(passel_cv_step *step, int folds) {
    double sum = 0, squares = 0, count = 0;
    for (int k = 0; k < folds; k++) {
        sum += isnan(step->scores[k]) ? 0 : step->scores[k];
        count += !isnan(step->scores[k]);
    }
    step->mean = sum / count;
    for (int k = 0; k < folds; k++)
        squares += isnan(step->scores[k]) ? 0 : pow(step->scores[k] - step->mean, 2);
    step->deviation = count > 1 ? sqrt(squares / (count - 1)) : NAN;
    return count > 0;
}

/* Means that differ by their rounding alone are tied, and a tie goes to the smaller C. */
static bool beats(const search *job, const passel_cv_step *step, const passel_cv_step *best) {
    double gain = job->measure->sense * (step->mean - best->mean);
    return fabs(gain) <= 1e-12 * fabs(best->mean) ? step->c < best->c : gain > 0;
}

static passel_status finish_step(search *job, passel_cv_step *step, passel_error *error) {
    passel_validation *shown = &job->result->shown;
    if (!summarise(step, shown->folds))
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: no fold holds out rows with different labels, so none has a score for "
                    "%s; use fewer folds or another metric",
                    job->all.data->name, shown->metric);
    shown->worst_gap = fmax(shown->worst_gap, step->worst_gap);
    shown->outcome = step->outcome > shown->outcome ? step->outcome : shown->outcome;
    if (shown->step_count++ > 0 && !beats(job, step, &shown->steps[shown->best]))
        return PASSEL_OK;
    shown->best = shown->step_count - 1;
    passel_model_free(job->best_start);
    job->best_start = model_project(job->tracks[0].latest, job->tracks[0].latest->features, NULL);
    return job->best_start ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

static bool must_stop(const search *job) {
    const passel_options *options = job->options;
    return (options->max_seconds > 0 && clock_seconds() >= job->deadline) ||
           (options->should_stop && options->should_stop(options->progress_context));
}

/* A step that a limit cuts short would not compare with the others, so it is dropped, unless it is
 * the first. */
static passel_status run_step(search *job, double c, passel_error *error) {
    passel_validation *shown = &job->result->shown;
    passel_cv_step *step = &job->result->steps[shown->step_count];
    double *scores = job->result->scores + (int64_t)shown->step_count * shown->folds;
    if (job->at.next_fold == 0)
        *step = (passel_cv_step){.c = c, .scores = scores};
    while (job->at.next_fold < shown->folds) {
        if (run_fit(job, step, scores, error))
            return error->status;
        shown->cut_short |= must_stop(job);
        if (!shown->cut_short)
            continue;
        if (search_note(job, true, error))
            return error->status;
        job->book = NULL;
        if (shown->step_count > 0)
            return PASSEL_OK;
    }
    job->at.next_fold = 0;
    return finish_step(job, step, error);
}

static passel_status walk_path(search *job, passel_error *error) {
    const passel_cv_options *plan = job->plan;
    passel_validation *shown = &job->result->shown;
    while (!job->at.walked) {
        const int k = shown->step_count;
        if (run_step(job, c_at(plan, job->first_c, k), error))
            return error->status;
        job->at.walked = shown->cut_short ||
                         (plan->c_count ? k + 1 == plan->c_count
                                        : !path_goes_on(shown->steps, k + 1, job->measure->sense));
    }
    if (shown->cut_short && shown->outcome == PASSEL_CONVERGED)
        shown->outcome = PASSEL_LIMIT_REACHED;
    return PASSEL_OK;
}

static passel_status refit(const search *job, passel_model **model, passel_error *error) {
    passel_validation *shown = &job->result->shown;
    passel_options options = options_until(job, shown->steps[shown->best].c,
                                           job->start_time + job->options->max_seconds);
    options.initial = job->best_start;
    if (job->book)
        job->book->searching = false;
    if (train_among(job->machine, job->all.data, &options, (fit_company){.book = job->book}, model,
                    &shown->refit, error))
        return error->status;
    shown->passes += shown->refit.passes;
    shown->worst_gap = fmax(shown->worst_gap, shown->refit.gap);
    shown->outcome = shown->refit.outcome > shown->outcome ? shown->refit.outcome : shown->outcome;
    return PASSEL_OK;
}

passel_status passel_cross_validate(const passel_machine *machine, const passel_data *data,
                                    const passel_options *options, const passel_cv_options *plan,
                                    passel_validation **validation, passel_model **model,
                                    passel_error *error) {
    *validation = NULL;
    search job = {machine, options, plan, .all = {data}, .start_time = clock_seconds()};
    job.deadline = job.start_time + options->max_seconds * (model ? SEARCH_SHARE : 1);
    job.result = calloc(1, sizeof *job.result);
    if (!job.result)
        return FAIL_NO_MEMORY(error);
    checkpoint book = {0};
    job.book = options->checkpoint ? &book : NULL;
    bool failed = prepare(&job, error) || make_room(&job, error) ||
                  (job.book && checkpoint_open(&book, machine, data, options, plan, error)) ||
                  search_resume(&job, error) || walk_path(&job, error) ||
                  search_note(&job, !model, error);
    for (int fold = 0; job.tracks && fold < job.folds.count; fold++)
        track_release(&job.tracks[fold]);
    arena_release(&job.memory);
    failed = failed || (model && refit(&job, model, error));
    job.result->shown.checkpoint = book.report;
    checkpoint_close(&book);
    passel_model_free(job.best_start);
    if (failed) {
        passel_validation_free(&job.result->shown);
        return error->status;
    }
    *validation = &job.result->shown;
    (*validation)->seconds += clock_seconds() - job.start_time;
    return PASSEL_OK;
}

void passel_validation_free(passel_validation *validation) {
    validation_result *result = (validation_result *)validation;
    if (result)
        arena_release(&result->memory);
    free(result);
}
