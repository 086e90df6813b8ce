/* Training, from the options and the data to the model and the report. */
#include "api/train.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/centring.h"
#include "engine/classes.h"
#include "engine/merged_rows.h"
#include "engine/one_vs_rest.h"
#include "engine/presets.h"
#include "engine/resume.h"
#include "engine/row_weights.h"
#include "io/image.h"
#include "io/label_order.h"
#include "io/model.h"
#include "numa/machine.h"

passel_options passel_default_options(void) {
    return (passel_options){
        .c = 1, .intercept = true, .tolerance = 1e-4, .delay_times.variability = 1};
}

passel_status train_check(const passel_machine *machine, const passel_options *options,
                          passel_error *error) {
    passel_options full = preset_apply(options);
    return method_check(machine, &full, error);
}

passel_status passel_check_options(const passel_machine *machine, const passel_options *options,
                                   passel_error *error) {
    if (train_check(machine, options, error))
        return error->status;
    return ranks_own(machine->ranks) == 0 ? checkpoint_check(options, NULL, error) : PASSEL_OK;
}

static passel_status train_vectors(drive *job, const passel_data *data, passel_model *model,
                                   passel_report *report, passel_error *error) {
    drive_result total;
    job->model = model;
    if (one_vs_rest(job, data->label, model, &total, error) ||
        ranks_share_failure(job->task->ranks, image_status(data->image, data->name, error),
                            error) ||
        resume_end_fit(job, error))
        return error->status;
    centring_undo(job->task, model);
    report->epochs = total.epochs;
    report->outcome = total.outcome;
    report->objective = model->objective = total.proof.objective;
    report->gap = model->gap = certificate_gap(total.proof);
    if (report->gap <= job->options->tolerance)
        report->outcome = PASSEL_CONVERGED;
    report->rule = total.last_rule->name;
    return PASSEL_OK;
}

static passel_batches describe_batches(const batch_record *record) {
    return (passel_batches){.rows = record->batch_rows,
                            .hot_features = record->hot_features,
                            .mean_component =
                                (double)record->rows / (double)max_of(1, record->components),
                            .mean_largest_component =
                                (double)record->sum_of_largest / (double)max_of(1, record->batches),
                            .largest_component = record->largest};
}

static void describe_run(const drive *job, passel_report *report) {
    const method *chosen = job->chosen;
    bool replicated = chosen->first_rule->uses_replicas;
    report->passes = drive_passes(job->task);
    report->threads = chosen->seating.worker_count;
    report->replicas = replicated ? chosen->seating.replica_count : 1;
    if (chosen->bundling.kernels)
        report->replicas = (chosen->bundling.replicas - 1) / chosen->bundling.bundles + 1;
    report->method = chosen->name;
    report->schedule = SCHEDULE_NAMES[replicated ? chosen->seating.schedule : SCHEDULE_SERIAL];
    report->batches = describe_batches(job->record);
    const group_route *route = chosen->seating.groups.route;
    report->exchange = route ? route->name : chosen->seating.exchange->name;
    report->kernels = job->task->kernels->name;
    report->traffic = problem_traffic(job->task);
    report->ranks = chosen->seating.rank_count;
    report->rounds = job->task->rounds_run;
    report->round_seconds = job->task->seconds_in_rounds / (double)max_of(1, report->rounds);
}

static passel_status make_model(const drive *job, const passel_data *data, passel_model **model,
                                passel_error *error) {
    problem *task = job->task;
    const double *labels = NULL;
    int64_t count = 0;
    passel_status status = task->loss == LOSS_SQUARED
                               ? PASSEL_OK
                               : classes_find(task->workers, data, task->row_weight, &task->memory,
                                              &labels, &count, error);
    if (status != PASSEL_OK)
        return status;
    *model = model_create(data->features, count);
    if (!*model)
        return FAIL_NO_MEMORY(error);
    for (int64_t k = 0; k < count; k++)
        (*model)->labels[k] = labels[k];
    model_record_options(*model, job->options, passel_data_shape(data).rows);
    return PASSEL_OK;
}

/* Makes the model of zeros, whose classes the weights both decide and may depend on. */
static passel_status weigh_rows(const drive *job, const passel_data *data, double **weights,
                                passel_model **model, passel_error *error) {
    problem *task = job->task;
    passel_status status =
        row_weights_make(task->workers, data, job->options, &task->memory, weights, error);
    task->row_weight = *weights;
    if (status == PASSEL_OK)
        status = make_model(job, data, model, error);
    if (status != PASSEL_OK)
        return status;
    return job->options->balanced
               ? row_weights_balance(task->workers, data, job->options, (*model)->labels,
                                     (*model)->class_count, *weights, error)
               : PASSEL_OK;
}

/* Returns whether the rows are now others than the data's own, or in another order. */
static bool arrange_rows(const drive *job, passel_data *data, double *weights,
                         const passel_model *model) {
    problem *task = job->task;
    const int64_t *own_order = data->rows.start;
    if (job->options->shard_by_label) {
        *data = data_by_label(task->workers, data, model->labels, model->class_count, weights,
                              &task->memory);
    } else if (!task->ranks && merged_rows_suit(data, job->options)) {
        merge_rows(data, &weights, &task->memory);
        task->row_weight = weights;
        task->kernels = is_auto(job->options->kernels) ? kernels_best(true) : task->kernels;
    }
    return data->rows.start != own_order;
}

/* Duals from elsewhere, a trail's or a checkpoint's, hold only for the rows that they were of. */
static passel_status prepare_rows(drive *job, passel_data *data, passel_model **model,
                                  uint64_t *row_order, passel_error *error) {
    double *weights = NULL;
    passel_status status = weigh_rows(job, data, &weights, model, error);
    if (status != PASSEL_OK)
        return status;
    bool arranged = arrange_rows(job, data, weights, *model);
    if (job->task->memory.failed)
        return FAIL_NO_MEMORY(error);
    if (arranged || (*model)->vector_count > 1)
        job->trail = NULL;
    *row_order = arranged && job->book ? rows_fingerprint(job->task->workers, data) : 0;
    centre_data(job->task, data);
    return job->task->memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

typedef struct {
    drive *job;
    method *chosen;
    passel_data *ordered;
    passel_model **model;
    passel_report *report;
} training;

static passel_status fit(void *context, passel_error *error) {
    const training *run = context;
    drive *job = run->job;
    uint64_t row_order = 0;
    if (prepare_rows(job, run->ordered, run->model, &row_order, error) ||
        problem_start(job->task, error) ||
        sweep_start(job->sweep, job->task, sweep_affordable_copies(job->task), error) ||
        method_choose(job->task, job->options, (*run->model)->vector_count, run->chosen, error))
        return error->status;
    resume_suit(job, row_order);
    return train_vectors(job, run->ordered, *run->model, run->report, error);
}

static problem pose_problem(const team *workers, const passel_data *data,
                            const passel_options *options, halt *stop) {
    return (problem){.rows = &data->rows,
                     .kernels = method_kernels(options),
                     .workers = workers,
                     .ranks = workers->machine->ranks,
                     .all_reduce = method_all_reduce(options),
                     .loss = loss_named(options->loss),
                     .c = options->c,
                     .l1_ratio = options->l1_ratio,
                     .stop = stop,
                     .intercept = options->intercept,
                     .tolerance = options->tolerance,
                     .seed = options->seed};
}

passel_status train_among(const passel_machine *machine, const passel_data *data,
                          const passel_options *options, fit_company company, passel_model **model,
                          passel_report *report, passel_error *error) {
    double start_time = clock_seconds();
    *model = NULL;
    *report = (passel_report){.outcome = PASSEL_CONVERGED};
    passel_options full = preset_apply(options);
    options = &full;
    team workers;
    if (method_check(machine, options, error) || team_start(&workers, machine, error))
        return error->status;
    ranks_restart_count(machine->ranks);
    team_meter meter = team_meter_start();
    workers.meter = options->profile ? &meter : NULL;
    passel_data ordered = *data;
    halt stop;
    halt_start(&stop, (interrupt){options->should_stop, options->progress_context},
               company.book && options->deterministic);
    problem task = pose_problem(&workers, &ordered, options, &stop);
    sweeper sweep;
    method chosen = {0};
    drive job = {options,
                 &task,
                 &sweep,
                 &chosen,
                 start_time,
                 .record = &(batch_record){0},
                 .loans = &(loan_book){0},
                 .trail = company.trail,
                 .book = company.book};
    bool failed =
        team_keep(&workers, fit, &(training){&job, &chosen, &ordered, model, report}, error);
    if (failed) {
        passel_model_free(*model);
        *model = NULL;
    } else {
        describe_run(&job, report);
        report->barriers = meter.barriers;
        report->critical_seconds = meter.critical_seconds;
        report->classes = (*model)->class_count;
    }
    passel_design_free(chosen.own_design);
    arena_release(&task.memory);
    team_stop(&workers);
    report->seconds = clock_seconds() - start_time;
    return failed ? error->status : PASSEL_OK;
}

passel_status passel_train(const passel_machine *machine, const passel_data *data,
                           const passel_options *options, passel_model **model,
                           passel_report *report, passel_error *error) {
    if (!options->checkpoint)
        return train_among(machine, data, options, (fit_company){0}, model, report, error);
    double start_time = clock_seconds();
    checkpoint book = {0};
    *model = NULL;
    bool failed =
        train_check(machine, options, error) ||
        checkpoint_open(&book, machine, data, options, NULL, error) ||
        train_among(machine, data, options, (fit_company){.book = &book}, model, report, error);
    report->checkpoint = book.report;
    checkpoint_close(&book);
    report->seconds = clock_seconds() - start_time;
    return failed ? error->status : PASSEL_OK;
}
