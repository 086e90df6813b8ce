#include "solvers/problem.h"

#include "base/error.h"
#include "numa/layout.h"
#include "solvers/compensated.h"

#include <math.h>
#include <xxhash.h>

/* A row costs about as much as this many nonzeros, besides its own. */
enum { ROW_OVERHEAD = 16 };

typedef struct {
    const problem *task;
    loop_body *body;
    void *context;
    int64_t count; /* -1 for each worker's own rows */
} loop;

static void run_part(void *context, int worker) {
    const loop *job = context;
    const problem *task = job->task;
    span part = job->count < 0
                    ? problem_rows_of(task, worker)
                    : span_part((span){0, job->count}, worker, task->workers->worker_count);
    task->tallies[worker] = job->body(job->context, part);
}

tally problem_total(const problem *task) {
    tally total = {0};
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        tally_add(&total, &task->tallies[worker]);
    return total;
}

tally problem_rows_total(const problem *task) {
    tally total = problem_total(task);
    ranks_sum(task->ranks, total.sum, TALLY_SIZE);
    return total;
}

double problem_compensated_total(const problem *task, int first) {
    compensated total = {0};
    for (int worker = 0; worker < task->workers->worker_count; worker++) {
        const double *parts = task->tallies[worker].sum + first;
        total = compensated_add(total, (compensated){parts[0], parts[1]});
    }
    const compensated *shares = ranks_gather(task->ranks, &total, sizeof total);
    compensated all = shares[0];
    for (int rank = 1; rank < ranks_count(task->ranks); rank++)
        all = compensated_add(all, shares[rank]);
    return all.sum;
}

static tally run_loop(loop job) {
    team_run(job.task->workers, run_part, &job);
    return job.count < 0 ? problem_rows_total(job.task) : problem_total(job.task);
}

tally for_rows(const problem *task, loop_body *body, void *context) {
    return run_loop((loop){task, body, context, -1});
}

tally for_features(const problem *task, loop_body *body, void *context) {
    return run_loop((loop){task, body, context, task->rows->column_count});
}

tally for_weights(const problem *task, loop_body *body, void *context) {
    return run_loop((loop){task, body, context, task->rows->column_count + task->intercept});
}

static tally sum_weights(void *context, span part) {
    const problem *task = context;
    double total = 0, squares = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        total += task->row_weight[i];
        squares += task->row_weight[i] * task->row_weight[i];
    }
    return (tally){{total, squares}};
}

static void place_shard(void *context, int worker) {
    const problem *task = context;
    const sparse_rows *rows = task->rows;
    span own = problem_rows_of(task, worker);
    int64_t first = rows->start[own.begin], count = rows->start[own.end] - first;
    team_place(task->workers, worker, rows->start + own.begin,
               (own.end - own.begin) * sizeof *rows->start);
    team_place(task->workers, worker, rows->column + first, count * sizeof *rows->column);
    if (rows->value)
        team_place(task->workers, worker, rows->value + first, count * sizeof *rows->value);
}

static tally mask_rows(void *context, span part) {
    const problem *task = context;
    return (tally){{task->masks.bits ? (double)row_masks_fill(&task->masks, task->rows, part) : 0}};
}

passel_status problem_start(problem *task, passel_error *error) {
    int workers = task->workers->worker_count;
    int64_t count = task->rows->count;
    task->first_row = ARENA_ARRAY(&task->memory, int64_t, workers + 1);
    task->tallies = ARENA_ARRAY(&task->memory, tally, workers);
    task->sign = ARENA_ARRAY(&task->memory, int8_t, count);
    task->squared_norm = ARENA_ARRAY(&task->memory, double, count);
    task->product = ARENA_ARRAY(&task->memory, double, count);
    task->dual = ARENA_ARRAY(&task->memory, double, count);
    task->dual_shift = ARENA_ARRAY(&task->memory, double, count);
    task->smooth_target = ARENA_ARRAY(&task->memory, double, task->loss == LOSS_HINGE ? count : 0);
    task->masks =
        task->kernels->fills_gaps ? row_masks_start(task->rows, &task->memory) : (row_masks){0};
    if (task->memory.failed)
        return FAIL_NO_MEMORY(error);
    task->all_rows = (int64_t)ranks_total(task->ranks, (double)count);
    task->all_nonzeros = (int64_t)ranks_total(task->ranks, (double)rows_nonzeros(task->rows));
    task->domain_count = layout_working_domains(task->workers->layout);
    task->mean_link_cost = layout_mean_link_cost(task->workers->layout);
    span work = {0, rows_nonzeros(task->rows) + ROW_OVERHEAD * count};
    for (int worker = 0; worker < workers; worker++)
        task->first_row[worker + 1] =
            rows_first_from(task->rows->start, (span){0, count}, ROW_OVERHEAD,
                            span_part(work, worker, workers).end);
    team_run(task->workers, place_shard, task);
    task->visits += for_rows(task, mask_rows, task).sum[0];
    tally weights = task->row_weight ? for_rows(task, sum_weights, task)
                                     : (tally){{(double)task->all_rows, (double)task->all_rows}};
    task->total_weight = weights.sum[0];
    task->typical_weight = weights.sum[1] / weights.sum[0];
    return task->total_weight > 0 ? PASSEL_OK
                                  : FAIL(error, PASSEL_BAD_DATA, "every row has the weight 0");
}

typedef struct {
    problem *task;
    const double *label;
    double positive;
} labelling;

enum { NEGATIVE_WEIGHT, POSITIVE_WEIGHT };

static tally label_rows(void *context, span part) {
    const labelling *job = context;
    const problem *task = job->task;
    double negatives = 0, positives = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        bool positive = task->loss == LOSS_SQUARED || job->label[i] == job->positive;
        task->sign[i] = positive ? 1 : -1;
        task->dual[i] = 0;
        positives += row_weight(&task->losses, i) * positive;
        negatives += row_weight(&task->losses, i) * !positive;
    }
    return (tally){{negatives, positives}};
}

static void find_classifier_base(problem *task, double negatives, double positives) {
    const loss_shape *shape = &task->losses.shape;
    double lead = (positives - negatives) / task->total_weight;
    double best = task->loss == LOSS_HINGE ? copysign(1, lead) : lead;
    best = task->loss == LOSS_LOGISTIC ? log(positives / negatives) : best;
    task->base_intercept = best = task->intercept ? best : 0;
    task->base_objective =
        task->c * (positives * loss_value(loss_at(shape, best - shape->target)) +
                   negatives * loss_value(loss_at(shape, -best - shape->target)));
}

enum { DEVIATIONS, SQUARES, SQUARES_ERROR };

static tally sum_deviations(void *context, span part) {
    const problem *task = context;
    double deviations = 0;
    compensated squares = {0};
    for (int64_t i = part.begin; i < part.end; i++) {
        loss_point at = row_loss_at(&task->losses, i, task->base_intercept);
        deviations += at.dual / 2;
        squares = compensated_add(squares, (compensated){loss_value(at), 0});
    }
    return (tally){{deviations, squares.sum, squares.error}};
}

/* The second round of the mean mends the first's rounding, so that equal labels fit exactly. */
static void find_regression_base(problem *task) {
    task->base_intercept = 0;
    for (int round = 0; round < 2 && task->intercept; round++)
        task->base_intercept +=
            for_rows(task, sum_deviations, task).sum[DEVIATIONS] / task->total_weight;
    task->base_intercept = task->base_intercept + task->origins.label - task->origins.label;
    for_rows(task, sum_deviations, task);
    task->base_objective = task->c * problem_compensated_total(task, SQUARES);
}

void problem_set_class(problem *task, const double *label, double positive, double *weights) {
    bool regression = task->loss == LOSS_SQUARED;
    task->weights = weights;
    task->losses = task->smooth =
        (row_losses){LOSSES[task->loss], task->sign, task->row_weight, regression ? label : NULL};
    tally found = for_rows(task, label_rows, &(labelling){task, label, positive});
    if (regression)
        find_regression_base(task);
    else
        find_classifier_base(task, found.sum[NEGATIVE_WEIGHT], found.sum[POSITIVE_WEIGHT]);
}

problem_class problem_class_of(const problem *task) {
    return (problem_class){task->sign,       task->weights,        task->product,       task->dual,
                           task->dual_shift, task->base_intercept, task->base_objective};
}

void problem_turn_to(problem *task, const problem_class *posed) {
    task->losses.sign = task->sign = posed->sign;
    task->smooth = task->losses;
    task->weights = posed->weights;
    task->product = posed->product;
    task->dual = posed->dual;
    task->dual_shift = posed->dual_shift;
    task->base_intercept = posed->base_intercept;
    task->base_objective = posed->base_objective;
}

static tally measure_rows(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++) {
        sparse_row row = row_at(task->rows, i);
        task->squared_norm[i] = task->kernels->squared_norm(&row);
    }
    return (tally){0};
}

void problem_measure_norms(problem *task) {
    if (task->norms_known)
        return;
    for_rows(task, measure_rows, task);
    task->norms_known = true;
    if (task->rows->value)
        task->visits += (double)task->all_nonzeros;
}

static tally hash_weights(void *context, span part) {
    const double *weights = context;
    uint64_t hash = XXH3_64bits(weights + part.begin, span_size(part) * sizeof *weights);
    return (tally){{(double)(hash >> 24)}};
}

void problem_unify_weights(problem *task) {
    if (task->ranks &&
        ranks_differ(task->ranks, (uint64_t)for_weights(task, hash_weights, task->weights).sum[0]))
        ranks_broadcast(task->ranks, task->weights,
                        (task->rows->column_count + 1) * (int64_t)sizeof *task->weights, 0);
}

static tally clear_shifts(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++)
        task->dual_shift[i] = 0;
    return (tally){0};
}

void problem_clear_shifts(problem *task) {
    for_rows(task, clear_shifts, task);
}

typedef struct {
    const row_losses *losses;
    const double *product;
} evaluation;

static tally sum_losses(void *context, span part) {
    const evaluation *job = context;
    loss_sum losses = {0};
    for (int64_t i = part.begin; i < part.end; i++)
        loss_add(&losses, row_loss_at(job->losses, i, job->product[i]));
    return (tally){{loss_total(losses)}};
}

double problem_loss(const problem *task, const row_losses *losses) {
    return task->c * for_rows(task, sum_losses, &(evaluation){losses, task->product}).sum[0];
}

static tally sum_norms(void *context, span part) {
    const double *weights = context;
    double sizes = 0, squares = 0;
#pragma omp simd reduction(+ : sizes, squares)
    for (int64_t j = part.begin; j < part.end; j++) {
        sizes += fabs(weights[j]);
        squares += weights[j] * weights[j];
    }
    return (tally){{sizes, squares}};
}

double problem_penalty(const problem *task) {
    tally norms = for_features(task, sum_norms, task->weights);
    return task->l1_ratio * norms.sum[0] + (1 - task->l1_ratio) * norms.sum[1] / 2;
}

double problem_typical_curvature(const problem *task) {
    return LOSSES[task->loss].typical_curvature * task->total_weight / (double)task->all_rows;
}

bool problem_must_stop(problem *task) {
    halt *stop = task->stop;
    if (!stop || (!stop->watch.should_stop && isinf(stop->deadline)))
        return false;
    halt_look(stop);
    double votes[] = {stop->due, stop->watch.came, stop->cut};
    ranks_sum(task->ranks, votes, COUNT_OF(votes));
    task->stopped = stop->watch.came = votes[1] > 0;
    task->cut = votes[2] > 0;
    return votes[0] > 0;
}

bool problem_must_end_step(problem *task) {
    if (!task->stop || !task->stop->patient)
        return problem_must_stop(task);
    halt_cuts(task->stop);
    return problem_must_stop(task) && task->cut;
}

void problem_keep(problem *task, ledger *notes) {
    int64_t rows = task->rows->count;
    LEDGER_ARRAY(notes, task->weights, task->rows->column_count + 1);
    LEDGER_ARRAY(notes, task->product, rows);
    LEDGER_ARRAY(notes, task->dual, rows);
    LEDGER_ARRAY(notes, task->dual_shift, rows);
    LEDGER_ARRAY(notes, task->smooth_target, task->loss == LOSS_HINGE ? rows : 0);
    LEDGER_ITEM(notes, task->smooth.shape.softness);
    LEDGER_ITEM(notes, task->steps_at_centre);
}

int64_t problem_spare_bytes(const problem *task) {
    /* The bound allows 12 bytes a nonzero and 50 MB. The rows take 8 or 4, and the program 20 MB.
     */
    return (int64_t)problem_mean_nonzeros(task) * (task->rows->value ? 4 : 8) + (24 << 20);
}

passel_traffic problem_traffic(const problem *task) {
    passel_traffic all = task->traffic;
    double sent = task->ranks ? (double)task->ranks->sent_bytes : 0;
    double bytes[2] = {(double)all.exchanged_bytes + sent, all.weighted_bytes + sent};
    ranks_sum(task->ranks, bytes, 2);
    all.exchanged_bytes = (int64_t)bytes[0];
    all.weighted_bytes = bytes[1];
    return all;
}

void problem_count_visits(problem *task, double own) {
    task->visits += ranks_total(task->ranks, own);
}

void problem_count_traffic(problem *task, int64_t bytes, double link_cost) {
    task->traffic.exchanged_bytes += bytes;
    task->traffic.weighted_bytes += (double)bytes * link_cost / LOCAL_LINK_COST;
}

void problem_count_reduction(problem *task, int64_t copies, int64_t bytes) {
    problem_count_traffic(task, copies * bytes * (task->domain_count - 1) / task->domain_count,
                          task->mean_link_cost);
}

void problem_count_broadcast(problem *task, int64_t bytes) {
    problem_count_traffic(task, bytes * (task->domain_count - 1), task->mean_link_cost);
}
