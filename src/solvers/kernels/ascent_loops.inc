/* The steps of dual coordinate ascent on a queue of rows. */

#include "solvers/dual_ascent.h"
#include "solvers/row_queue.h"

/* Up to this many features, a view stays in a core's own cache. */
enum { CACHED_FEATURES = 1 << 17 };

typedef struct {
    queue_column norm; /* the squared norm that a step reckons with */
    queue_column stiffness, response, margin, change;
    queue_column gap, loss, curvature, drift;
    queue_column far_logit; /* of a logistic row far from its optimum, which also sets `gap` */
} queue_steps;

KERNEL_INLINE sparse_row queued_row(const sparse_rows *rows, const row_queue *queue, int k) {
    return (sparse_row){rows->column + queue->start[k],
                        rows->value ? rows->value + queue->start[k] : NULL, queue->length[k]};
}

/* The start of a row that does not follow on from the one before. */
KERNEL_INLINE void prefetch_entries(const sparse_rows *rows, const row_queue *queue, int k) {
    if (k >= queue->count ||
        (k > 0 && queue->start[k] == queue->start[k - 1] + queue->length[k - 1]))
        return;
    sparse_row row = queued_row(rows, queue, k);
    for (int64_t at = 0; at < min_of(row.length, 96) + 15; at += 16) {
        __builtin_prefetch(row.column + at);
        if (row.value)
            __builtin_prefetch(row.value + at);
    }
}

KERNEL_INLINE void prefetch_weights(const sparse_rows *rows, const row_queue *queue, int k,
                                    const float *view) {
    if (k >= queue->count || queue->length[k] > SHORT_ROW)
        return;
    sparse_row row = queued_row(rows, queue, k);
#pragma GCC unroll 4
    for (int64_t at = row.length - 2; at >= 0; at -= 2) {
        column_pair pair = pair_at(row.column + at);
        __builtin_prefetch(view + pair.first);
        __builtin_prefetch(view + pair.second);
    }
}

KERNEL_INLINE void prepare_step(const ascent_epoch *epoch, const loss_shape *shape, bool logistic,
                                const row_queue *queue, int k, double norm, queue_steps *steps) {
    double stiffness =
        queue->weight[k] * epoch->step_caution * (epoch->reach * norm + epoch->intercept_reach);
    steps->norm[k] = norm;
    steps->stiffness[k] = stiffness;
    steps->response[k] = logistic ? logistic_response(queue->dual[k], stiffness)
                                  : quadratic_response(shape, stiffness);
}

/* The product of a row whose norm is not yet known, or that is read through the epoch's calls. */
static double read_by_calls(const ascent_epoch *epoch, const float *view, sparse_row row,
                            row_queue *queue, int k, queue_steps *steps) {
    const problem *task = epoch->task;
    lane_reading split = epoch->lane ? lane_read(epoch->lane, task->kernels, &row, view)
                                     : (lane_reading){epoch->dot(&row, view)};
    if (!task->norms_known)
        queue->squared_norm[k] = squared_norm(&row);
    double norm = queue->squared_norm[k];
    if (epoch->lane)
        norm = split.hot_squares + epoch->cold_stiffness * (norm - split.hot_squares);
    prepare_step(epoch, &task->losses.shape, task->loss == LOSS_LOGISTIC, queue, k, norm, steps);
    return split.product;
}

static void add_by_calls(const ascent_epoch *epoch, float *view, sparse_row row, double scale) {
    if (epoch->lane)
        lane_add(epoch->lane, epoch->task->kernels, (float)scale,
                 (float)(scale * epoch->cold_reach));
    else
        epoch->add(&row, (float)scale, view);
}

/* To second order, a logistic row's gap is half the symmetric divergence between its dual and the
 * one that suits its margin. */
KERNEL_INLINE double near_gap(double dual, double excess) {
    return dual * (1 - dual) / 2 * excess * excess;
}

/* These two return the change of the dual, which is 0 for a gap below `negligible`. */
KERNEL_INLINE double logistic_change(const row_queue *queue, int k, double margin,
                                     double negligible, queue_steps *steps) {
    logistic_dual from = {queue->dual[k], queue->logit[k]};
    double excess = from.logit + margin, weight = queue->weight[k];
    if (__builtin_expect(fabs(excess) < NEAR_LOGIT, 1))
        return negligible > 0 && weight * near_gap(from.dual, excess) < negligible
                   ? 0
                   : excess * steps->response[k];
    double suited = rough_sigmoid(-margin), gap = fabs((from.dual - suited) * excess) / 2;
    logistic_dual to = weight * gap < negligible
                           ? from
                           : logistic_far_step(from, margin, suited, steps->stiffness[k]);
    steps->gap[k] = gap;
    steps->far_logit[k] = to.logit;
    return to.dual - from.dual;
}

KERNEL_INLINE double quadratic_change(const loss_shape *shape, const row_queue *queue, int k,
                                      double margin, double negligible, const queue_steps *steps) {
    double dual = queue->dual[k];
    if (negligible > 0 && queue->weight[k] * quadratic_gap(shape, dual, margin) < negligible)
        return 0;
    /* Comparing the change, and not the dual, compiles without a branch. */
    return clamped((margin + shape->softness * dual) * steps->response[k], shape->least_dual - dual,
                   shape->most_dual - dual);
}

KERNEL_INLINE void take_steps(const ascent_epoch *epoch, bool logistic, row_handling handling,
                              row_queue *restrict queue, queue_steps *restrict steps,
                              float *restrict view, double *imbalance) {
    sparse_rows rows = *epoch->task->rows;
    rows.value = handling == ROWS_OF_ONES ? NULL : rows.value;
    const loss_shape shape = epoch->task->losses.shape;
    const double reach = epoch->reach, intercept_reach = epoch->intercept_reach;
    const row_masks masks = epoch->shares_view ? (row_masks){0} : epoch->task->masks;
    _Alignas(64) float filled[MOST_MASKED_COLUMNS];
    double moved = *imbalance;
    for (int k = 0; k < 8; k++)
        prefetch_entries(&rows, queue, k);
    for (int k = 0; k < queue->count; k++) {
        /* Asking twice measures faster on Zen, as if some requests were dropped. */
        if (handling != ROWS_OF_VALUES || !masks.bits) {
            prefetch_entries(&rows, queue, k + 8);
            prefetch_entries(&rows, queue, k + 4);
        }
        sparse_row row = queued_row(&rows, queue, k);
        bool is_short = row.length <= SHORT_ROW;
        double product = handling == ROWS_BY_CALLS
                             ? read_by_calls(epoch, view, row, queue, k, steps)
                         : handling == ROWS_OF_VALUES && can_fill(&masks, row)
                             ? fill_and_dot_float(&masks, &rows, queue->index[k],
                                                  queue->index[min_of(k + 2, queue->count - 1)],
                                                  &row, filled, view)
                             : dot_any_float(row, view, handling == ROWS_OF_ONES);
        if (rows.column_count > CACHED_FEATURES)
            prefetch_weights(&rows, queue, k + 2, view);
        double sign = queue->sign[k], signed_weight = sign * queue->weight[k];
        double intercept = epoch->intercept + intercept_reach * moved;
        double margin = steps->margin[k] = sign * product + (sign * intercept - queue->target[k]);
        /* Updating a short row costs less than a wrong guess at whether to. */
        double negligible = is_short ? 0 : epoch->negligible_gap;
        double change = steps->change[k] =
            logistic ? logistic_change(queue, k, margin, negligible, steps)
                     : quadratic_change(&shape, queue, k, margin, negligible, steps);
        if (!is_short && change == 0)
            continue;
        moved += change * signed_weight;
        if (handling == ROWS_BY_CALLS)
            add_by_calls(epoch, view, row, change * (signed_weight * reach));
        else
            add_any_float(row, (float)(change * (signed_weight * reach)), view,
                          handling == ROWS_OF_ONES);
    }
    *imbalance = moved;
}

/* A row's gap grows with its dual and the square of its margin's drift. So one with a tiny dual
 * rests, for about as long as its gap would stay negligible. */
KERNEL_INLINE void finish_logistic(const ascent_epoch *epoch, row_queue *queue, int k,
                                   queue_steps *steps) {
    double from = queue->dual[k], change = steps->change[k], to = clamped(from + change, 0, 1);
    double excess = queue->logit[k] + steps->margin[k];
    double near_logit = queue->logit[k] + logit_change(from, change),
           far_logit = steps->far_logit[k];
    double gap = near_gap(from, excess), far_gap = steps->gap[k];
    bool near = fabs(excess) < NEAR_LOGIT;
    double logit = queue->logit[k] = near ? near_logit : far_logit;
    queue->dual[k] = to;
    double larger = from > to ? from : to;
    double rest = clamped(sqrt(epoch->negligible_dual / (queue->weight[k] * larger + 1e-300)), 0,
                          epoch->longest_rest);
    queue->rest[k] =
        queue->weight[k] * (near ? gap : far_gap) < epoch->negligible_gap && to < 0.1 ? rest : 0;
    steps->gap[k] = near ? gap : far_gap;
    steps->loss[k] = ROUGH_LOSS(to, logit);
    steps->curvature[k] = to * (1 - to);
}

/* A dual that is pressed against its box rests while its margin cannot have come free. */
KERNEL_INLINE void finish_quadratic(const loss_shape *shape, double drift, row_queue *queue, int k,
                                    queue_steps *steps) {
    double margin = steps->margin[k], from = queue->dual[k];
    row_step step = quadratic_row_step(shape, from, margin, steps->response[k]);
    double rest = clamped(fabs(margin) * (1 / drift), 0, LONGEST_REST);
    queue->rest[k] = step.curvature > 0 ? 0 : rest;
    steps->drift[k] = fabs(margin - queue->logit[k]);
    queue->logit[k] = margin;
    queue->dual[k] = steps->change[k] == 0 ? from : step.dual;
    steps->gap[k] = step.gap;
    steps->loss[k] = step.loss;
    steps->curvature[k] = step.curvature;
}

KERNEL_INLINE void finish_steps(const ascent_epoch *epoch, bool logistic, row_queue *restrict queue,
                                queue_steps *restrict steps, tally *found) {
    const loss_shape shape = epoch->task->losses.shape;
    const double norm_cap = epoch->norm_cap, drift = epoch->drift;
    double gaps = 0, losses = 0, curvatures = 0, stiffness = 0, drifts = 0;
    int count = queue->count;
    for (int k = 0; k < count; k++) {
        if (logistic)
            finish_logistic(epoch, queue, k, steps);
        else
            finish_quadratic(&shape, drift, queue, k, steps);
    }
#pragma omp simd reduction(+ : gaps, losses, curvatures, stiffness, drifts)
    for (int k = 0; k < count; k++) {
        double gap = queue->weight[k] * steps->gap[k],
               curvature = queue->weight[k] * steps->curvature[k];
        gaps += gap;
        losses += queue->weight[k] * steps->loss[k];
        curvatures += curvature;
        stiffness += gap * curvature * clamped(steps->norm[k], 0, norm_cap);
        drifts += logistic ? 0 : gap * steps->drift[k];
    }
    found->sum[ASCENT_GAPS] += gaps;
    found->sum[ASCENT_LOSS] += losses;
    found->sum[ASCENT_CURVATURE] += curvatures;
    found->sum[ASCENT_STIFFNESS] += stiffness;
    found->sum[ASCENT_DRIFT] += drifts;
}

KERNEL_INLINE void ascend_queue_as(const ascent_epoch *shared, bool logistic,
                                   row_queue *restrict queue, float *view, tally *found) {
    const ascent_epoch epoch = *shared;
    const problem *task = epoch.task;
    const loss_shape shape = task->losses.shape;
    queue_steps steps;
    for (int k = 0; k < queue->count; k++) {
        prepare_step(&epoch, &shape, logistic, queue, k, queue->squared_norm[k], &steps);
        steps.gap[k] = steps.far_logit[k] = 0;
    }
    double *imbalance = &found->sum[ASCENT_IMBALANCE];
    if (epoch.lane || epoch.dot != dot_float || !task->norms_known)
        take_steps(shared, logistic, ROWS_BY_CALLS, queue, &steps, view, imbalance);
    else if (task->rows->value)
        take_steps(&epoch, logistic, ROWS_OF_VALUES, queue, &steps, view, imbalance);
    else
        take_steps(&epoch, logistic, ROWS_OF_ONES, queue, &steps, view, imbalance);
    finish_steps(&epoch, logistic, queue, &steps, found);
}

static void ascend_queue(const ascent_epoch *epoch, row_queue *queue, float *view, tally *found) {
    if (epoch->task->loss == LOSS_LOGISTIC)
        ascend_queue_as(epoch, true, queue, view, found);
    else
        ascend_queue_as(epoch, false, queue, view, found);
}
