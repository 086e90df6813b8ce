#include "solvers/dual_ascent.h"

enum { LONGEST_REST = 12 };

/* Blocks come in random order. */
static inline __attribute__((always_inline)) void prefetch_block(const ascent_epoch *epoch,
                                                                 span block) {
    const problem *task = epoch->task;
    const sparse_rows *rows = task->rows;
    prefetch_rows(rows, block);
    for (int64_t i = block.begin; i < block.end; i += 8) {
        __builtin_prefetch(rows->start + i + 1);
        __builtin_prefetch(task->dual + i);
        __builtin_prefetch(task->squared_norm + i);
    }
    __builtin_prefetch(epoch->logit + block.begin);
    __builtin_prefetch(task->sign + block.begin);
}

/* Half the symmetric divergence between the dual and the one that suits the margin: the row's gap,
 * to second order. */
static inline double rough_row_gap(logistic_dual at, double margin) {
    double excess = at.logit + margin;
    if (fabs(excess) < NEAR_LOGIT)
        return at.dual * (1 - at.dual) * excess * excess / 2;
    return (at.dual - sigmoid(-margin)) * excess / 2;
}

typedef struct {
    double product, squared_norm;
} row_reading;

static inline row_reading read_row(const ascent_epoch *epoch, const float *view, int64_t i,
                                   const sparse_row *row) {
    const problem *task = epoch->task;
    lane_reading split = epoch->lane ? lane_read(epoch->lane, task->kernels, row, view)
                                     : (lane_reading){epoch->dot(row, view)};
    if (!task->norms_known)
        task->squared_norm[i] = task->kernels->squared_norm(row);
    double squared_norm = task->squared_norm[i];
    if (epoch->lane)
        squared_norm =
            split.hot_squares + epoch->cold_stiffness * (squared_norm - split.hot_squares);
    return (row_reading){split.product, squared_norm};
}

static inline void add_row(const ascent_epoch *epoch, float *view, const sparse_row *row,
                           double scale) {
    if (epoch->lane)
        lane_add(epoch->lane, epoch->task->kernels, (float)scale,
                 (float)(scale * epoch->cold_reach));
    else
        epoch->add(row, (float)scale, view);
}

static inline row_step logistic_step(const ascent_epoch *epoch, int64_t i, double dual,
                                     double margin, double stiffness, double weight) {
    logistic_dual at = {dual, epoch->logit[i]};
    double gap = rough_row_gap(at, margin);
    if (weight * gap >= epoch->negligible_gap) {
        at = logistic_dual_step(at, margin, stiffness);
        epoch->logit[i] = (float)at.logit;
    }
    return (row_step){at.dual, gap, ROUGH_LOSS(at.dual, at.logit), at.dual * (1 - at.dual)};
}

/* A dual that is pressed against its box rests while its margin cannot have come free. */
static inline row_step quadratic_step(const ascent_epoch *epoch, int64_t i, double dual,
                                      double margin, double stiffness, double weight) {
    const loss_shape *shape = &epoch->task->losses.shape;
    row_step step = quadratic_row_step(shape, dual, margin, stiffness);
    epoch->rest[i] =
        step.curvature > 0 ? 0 : (uint8_t)clamped(fabs(margin) / epoch->drift, 0, LONGEST_REST);
    step.drift = fabs(margin - epoch->logit[i]);
    epoch->logit[i] = (float)margin;
    step.dual = weight * step.gap >= epoch->negligible_gap ? step.dual : dual;
    return step;
}

static inline __attribute__((always_inline)) void
ascend_row(const ascent_epoch *epoch, float *view, int64_t i, bool logistic, tally *found) {
    const problem *task = epoch->task;
    double weight = row_weight(&task->losses, i), sign = task->sign[i];
    sparse_row row = row_at(task->rows, i);
    row_reading read = read_row(epoch, view, i, &row);
    double intercept = epoch->intercept + epoch->intercept_reach * found->sum[ASCENT_IMBALANCE];
    double margin = row_margin(&task->losses, i, read.product + intercept);
    double dual = row_plain_dual(&task->losses, i, task->dual[i]);
    double stiffness =
        weight * epoch->step_caution * (epoch->reach * read.squared_norm + epoch->intercept_reach);
    row_step step = logistic ? logistic_step(epoch, i, dual, margin, stiffness, weight)
                             : quadratic_step(epoch, i, dual, margin, stiffness, weight);
    if (step.dual != dual) {
        double change = sign * weight * (step.dual - dual);
        add_row(epoch, view, &row, change * epoch->reach);
        task->dual[i] = sign * weight * step.dual;
        found->sum[ASCENT_IMBALANCE] += change;
    }
    double gap = weight * step.gap, curvature = weight * step.curvature;
    found->sum[ASCENT_GAPS] += gap;
    found->sum[ASCENT_LOSS] += weight * step.loss;
    found->sum[ASCENT_CURVATURE] += curvature;
    found->sum[ASCENT_STIFFNESS] +=
        gap * curvature * clamped(read.squared_norm, 0, epoch->norm_cap);
    found->sum[ASCENT_VISITS] += (double)row.length;
    if (!logistic)
        found->sum[ASCENT_DRIFT] += gap * step.drift;
}

static inline __attribute__((always_inline)) void
ascend_block(const ascent_epoch *epoch, float *view, span block, bool logistic, tally *found) {
    const row_losses *losses = &epoch->task->losses;
    for (int64_t i = block.begin; i < block.end; i++) {
        if (!logistic && epoch->rest[i] > 0) {
            epoch->rest[i]--;
            found->sum[ASCENT_LOSS] +=
                row_weight(losses, i) * loss_at(&losses->shape, epoch->logit[i]).plain;
        } else if (row_weight(losses, i) > 0) {
            ascend_row(epoch, view, i, logistic, found);
        }
    }
}

void dual_ascend(const ascent_epoch *epoch, float *view, const span *blocks, int count,
                 tally *found) {
    tally own = *found;
    for (int k = 0; k < count; k++)
        __builtin_prefetch(epoch->task->rows->start + blocks[k].begin);
    for (int k = 0; k < count; k++) {
        if (k + 1 < count)
            prefetch_block(epoch, blocks[k + 1]);
        if (epoch->task->loss == LOSS_LOGISTIC)
            ascend_block(epoch, view, blocks[k], true, &own);
        else
            ascend_block(epoch, view, blocks[k], false, &own);
    }
    *found = own;
}

static tally find_logits(void *context, span part) {
    const ascent_epoch *epoch = context;
    const problem *task = epoch->task;
    for (int64_t i = part.begin; i < part.end; i++) {
        double dual = row_plain_dual(&task->losses, i, task->dual[i]);
        epoch->logit[i] = first_logit(task->loss, dual);
    }
    return (tally){0};
}

void dual_ascent_resume(ascent_epoch *epoch) {
    for_rows(epoch->task, find_logits, epoch);
}
