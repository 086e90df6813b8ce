/* Training, from the options and the data to the model and the report. */
#include "api/train.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/centring.h"
#include "engine/classes.h"
#include "engine/merged_rows.h"
#include "engine/one_vs_rest.h"
#include "engine/presets.h"
#include "engine/row_weights.h"
#include "io/label_order.h"
#include "io/model.h"
#include "numa/machine.h"

passel_options passel_default_options(void) {
    return (passel_options){
        .c = 1, .intercept = true, .tolerance = 1e-4, .delay_times.variability = 1};
}

passel_status passel_check_options(const passel_machine *machine, const passel_options *options,
                                   passel_error *error) {
    passel_options full = preset_apply(options);
    return method_check(machine, &full, error);
}

static passel_status train_vectors(drive *job, const passel_data *data, passel_model *model,
                                   passel_report *report, passel_error *error) {
    drive_result total;
    job->model = model;
    if (one_vs_rest(job, data->label, model, &total, error))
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

/* Makes the model of zeros, and gives the rows their weights and their order. */
static passel_status prepare_rows(drive *job, passel_data *data, passel_model **model,
                                  passel_error *error) {
    problem *task = job->task;
    double *weights = NULL;
    passel_status status =
        row_weights_make(task->workers, data, job->options, &task->memory, &weights, error);
    task->row_weight = weights;
    if (status == PASSEL_OK)
        status = make_model(job, data, model, error);
    if (status != PASSEL_OK)
        return status;
    const double *labels = (*model)->labels;
    int64_t count = (*model)->class_count;
    if (job->options->balanced &&
        row_weights_balance(task->workers, data, job->options, labels, count, weights, error))
        return error->status;
    const int64_t *own_order = data->rows.start;
    if (job->options->shard_by_label)
        *data = data_by_label(task->workers, data, labels, count, weights, &task->memory);
    if (!task->ranks && merged_rows_suit(data, job->options)) {
        merge_rows(data, &weights, &task->memory);
        task->row_weight = weights;
        task->kernels = is_auto(job->options->kernels) ? kernels_best(true) : task->kernels;
    }
    if (count > 2 || data->rows.start != own_order)
        job->trail = NULL;
    if (!task->memory.failed)
        centre_data(task, data);
    return task->memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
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
    if (prepare_rows(job, run->ordered, run->model, error) || problem_start(job->task, error) ||
        sweep_start(job->sweep, job->task, sweep_affordable_copies(job->task), error) ||
        method_choose(job->task, job->options, (*run->model)->vector_count, run->chosen, error))
        return error->status;
    return train_vectors(job, run->ordered, *run->model, run->report, error);
}

passel_status train_on_trail(const passel_machine *machine, const passel_data *data,
                             const passel_options *options, dual_trail *trail, passel_model **model,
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
    problem task = {.rows = &ordered.rows,
                    .kernels = method_kernels(options),
                    .workers = &workers,
                    .ranks = machine->ranks,
                    .all_reduce = method_all_reduce(options),
                    .loss = loss_named(options->loss),
                    .c = options->c,
                    .l1_ratio = options->l1_ratio,
                    .should_stop = options->should_stop,
                    .stop_context = options->progress_context,
                    .intercept = options->intercept,
                    .tolerance = options->tolerance,
                    .seed = options->seed};
    sweeper sweep;
    method chosen = {0};
    drive job = {options,
                 &task,
                 &sweep,
                 &chosen,
                 start_time,
                 .record = &(batch_record){0},
                 .loans = &(loan_book){0},
                 .trail = trail};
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
    return train_on_trail(machine, data, options, NULL, model, report, error);
}
