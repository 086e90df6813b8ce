#include "engine/row_weights.h"

#include "base/error.h"
#include "base/losses.h"
#include "base/numbers.h"
#include "numa/machine.h"
#include "ranks/all_reduce.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>

static bool is_weight(double weight) {
    return weight == 0 || (weight >= PASSEL_MIN_WEIGHT && weight <= PASSEL_MAX_WEIGHT);
}

#define WEIGHT_RANGE "0, or from 1e-100 to 1e20"

passel_status row_weights_check(const passel_options *options, passel_error *error) {
    if (loss_named(options->loss) == LOSS_SQUARED &&
        (options->balanced || options->class_weight_count > 0))
        return FAIL(error, PASSEL_BAD_USAGE, "regression has no classes to weigh");
    for (int64_t k = 0; k < options->class_weight_count; k++) {
        passel_class_weight given = options->class_weights[k];
        if (!is_weight(given.weight) || !isfinite(given.label))
            return FAIL(error, PASSEL_BAD_USAGE,
                        "the weight of class %.15g must be " WEIGHT_RANGE ", not %g", given.label,
                        given.weight);
    }
    return PASSEL_OK;
}

typedef struct {
    const passel_data *data;
    const double *own;
    int worker_count;
    passel_class_weight *classes; /* by ascending label */
    int64_t class_count;
    atomic_bool *seen; /* by class */
    double *weights;
    int64_t *bad_row;  /* by worker: 1 + the first whose weight is out of range, or 0 */
    arena_slab counts; /* by worker and class */
} weighing;

static span rows_of(const weighing *job, int worker) {
    return span_part((span){0, job->data->rows.count}, worker, job->worker_count);
}

static double own_weight(const weighing *job, int64_t i) {
    return job->own ? job->own[job->data->rows_before + i] : 1;
}

/* A class weight starts with its label, so a row's label serves as the key. */
static const passel_class_weight *class_of(const weighing *job, int64_t i) {
    return bsearch(job->data->label + i, job->classes, job->class_count, sizeof *job->classes,
                   compare_doubles);
}

static void copy_own_weights(void *context, int worker) {
    const weighing *job = context;
    span rows = rows_of(job, worker);
    for (int64_t i = rows.begin; i < rows.end && !job->bad_row[worker]; i++) {
        job->weights[i] = own_weight(job, i);
        if (!is_weight(job->weights[i]))
            job->bad_row[worker] = i + 1;
    }
}

static void apply_class_weights(void *context, int worker) {
    const weighing *job = context;
    span rows = rows_of(job, worker);
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const passel_class_weight *found = class_of(job, i);
        if (!found)
            continue;
        job->weights[i] *= found->weight;
        if (job->seen && !job->seen[found - job->classes])
            job->seen[found - job->classes] = true;
    }
}

static passel_status weigh_classes(const team *workers, weighing *job, passel_error *error) {
    qsort(job->classes, job->class_count, sizeof *job->classes, compare_doubles);
    for (int64_t k = 1; k < job->class_count; k++)
        if (job->classes[k].label == job->classes[k - 1].label)
            return FAIL(error, PASSEL_BAD_USAGE, "class %.15g is given two weights",
                        job->classes[k].label);
    team_run(workers, apply_class_weights, job);
    for (int64_t k = 0; k < job->class_count; k++)
        if (!ranks_any(workers->machine->ranks, job->seen[k]))
            return FAIL(error, PASSEL_BAD_USAGE, "%s has no row of class %.15g to weigh",
                        job->data->name, job->classes[k].label);
    return PASSEL_OK;
}

static passel_status refuse_bad_weight(const weighing *job, passel_error *error) {
    for (int worker = 0; worker < job->worker_count; worker++)
        if (job->bad_row[worker])
            return FAIL(error, PASSEL_BAD_DATA,
                        "the weight of row %" PRId64 " must be " WEIGHT_RANGE ", not %g",
                        job->data->rows_before + job->bad_row[worker],
                        job->weights[job->bad_row[worker] - 1]);
    return PASSEL_OK;
}

passel_status row_weights_make(const team *workers, const passel_data *data,
                               const passel_options *options, arena *memory, double **weights,
                               passel_error *error) {
    int64_t listed = options->class_weight_count;
    *weights = NULL;
    if (!options->row_weights && !options->balanced && listed <= 0)
        return PASSEL_OK;
    weighing job = {.data = data,
                    .own = options->row_weights,
                    .worker_count = workers->worker_count,
                    .classes = ARENA_ARRAY(memory, passel_class_weight, listed),
                    .class_count = listed,
                    .seen = ARENA_ARRAY(memory, atomic_bool, listed),
                    .weights = ARENA_ARRAY(memory, double, data->rows.count),
                    .bad_row = ARENA_ARRAY(memory, int64_t, workers->worker_count)};
    if (memory->failed)
        return FAIL_NO_MEMORY(error);
    *weights = job.weights;
    team_run(workers, copy_own_weights, &job);
    if (ranks_share_failure(workers->machine->ranks, refuse_bad_weight(&job, error), error))
        return error->status;
    if (listed == 0)
        return PASSEL_OK;
    memcpy(job.classes, options->class_weights, listed * sizeof *job.classes);
    return weigh_classes(workers, &job, error);
}

static void count_classes(void *context, int worker) {
    const weighing *job = context;
    double *counts = arena_part(job->counts, worker);
    span rows = rows_of(job, worker);
    for (int64_t i = rows.begin; i < rows.end; i++)
        if (job->weights[i] > 0)
            counts[class_of(job, i) - job->classes] += own_weight(job, i);
}

static void balance(const team *workers, weighing *job, const double *labels) {
    double total = 0;
    for (int64_t k = 0; k < job->class_count; k++)
        job->classes[k].label = labels[k];
    team_run(workers, count_classes, job);
    double *counts = arena_part(job->counts, 0);
    for (int worker = 1; worker < job->worker_count; worker++)
        for (int64_t k = 0; k < job->class_count; k++)
            counts[k] += ((const double *)arena_part(job->counts, worker))[k];
    all_reduce(workers->machine->ranks, (rank_group){0}, ALL_REDUCE_PSR,
               (number_array){counts, job->class_count, NUMBER_DOUBLE});
    for (int64_t k = 0; k < job->class_count; k++)
        total += counts[k];
    for (int64_t k = 0; k < job->class_count; k++)
        job->classes[k].weight = total / ((double)job->class_count * counts[k]);
    team_run(workers, apply_class_weights, job);
}

passel_status row_weights_balance(const team *workers, const passel_data *data,
                                  const passel_options *options, const double *labels,
                                  int64_t label_count, double *weights, passel_error *error) {
    arena memory = {0};
    weighing job = {
        .data = data,
        .own = options->row_weights,
        .worker_count = workers->worker_count,
        .classes = ARENA_ARRAY(&memory, passel_class_weight, label_count),
        .class_count = label_count,
        .counts = arena_take_slab(&memory, workers->worker_count, label_count, sizeof(double))};
    job.weights = weights;
    bool failed = memory.failed;
    if (!failed)
        balance(workers, &job, labels);
    arena_release(&memory);
    return failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}
