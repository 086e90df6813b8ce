#include "solvers/dual_ascent.h"

#include "solvers/logistic.h"

/* Blocks come in random order, which no hardware prefetcher foresees. GCC drops a call to a
 * function that only prefetches, unless it is inlined first. */
static inline __attribute__((always_inline)) void prefetch_block(const ascent_epoch *epoch,
                                                                 span block) {
    const problem *task = epoch->task;
    const sparse_rows *rows = task->rows;
    int64_t first = rows->start[block.begin];
    int64_t end = min_of(first + 96, rows->start[block.end]);
    for (int64_t k = first; k < end; k += 16) {
        __builtin_prefetch(rows->column + k);
        if (rows->value)
            __builtin_prefetch(rows->value + k);
    }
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

/* The loss at the margin that suits the dual, to within 3%. */
static inline double rough_loss(logistic_dual at) {
    double small = at.logit > 0 ? 1 - at.dual : at.dual;
    return (at.logit > 0 ? at.logit : 0) + small * (1 + 0.72 * small);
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

static inline void ascend_row(const ascent_epoch *epoch, float *view, int64_t i, tally *found) {
    const problem *task = epoch->task;
    sparse_row row = row_at(task->rows, i);
    row_reading read = read_row(epoch, view, i, &row);
    double sign = task->sign[i], squared_norm = read.squared_norm;
    double intercept = epoch->intercept + epoch->intercept_reach * found->sum[ASCENT_IMBALANCE];
    double margin = sign * (read.product + intercept);
    logistic_dual at = {sign * task->dual[i], epoch->logit[i]};
    double gap = rough_row_gap(at, margin);
    if (gap >= epoch->negligible_gap) {
        logistic_dual next =
            logistic_dual_step(at, margin, epoch->reach * squared_norm + epoch->intercept_reach);
        double change = sign * (next.dual - at.dual);
        add_row(epoch, view, &row, change * epoch->reach);
        task->dual[i] = sign * next.dual;
        epoch->logit[i] = (float)next.logit;
        at = next;
        found->sum[ASCENT_IMBALANCE] += change;
    }
    found->sum[ASCENT_GAPS] += gap;
    found->sum[ASCENT_LOSS] += rough_loss(at);
    double curvature = at.dual * (1 - at.dual);
    found->sum[ASCENT_CURVATURE] += curvature;
    double stiffness =
        curvature * (squared_norm < epoch->norm_cap ? squared_norm : epoch->norm_cap);
    found->sum[ASCENT_STIFFNESS] += gap * stiffness;

    found->sum[ASCENT_VISITS] += (double)row.length;
}

void dual_ascend(const ascent_epoch *epoch, float *view, const span *blocks, int count,
                 tally *found) {
    tally own = *found;
    for (int k = 0; k < count; k++)
        __builtin_prefetch(epoch->task->rows->start + blocks[k].begin);
    for (int k = 0; k < count; k++) {
        if (k + 1 < count)
            prefetch_block(epoch, blocks[k + 1]);
        for (int64_t i = blocks[k].begin; i < blocks[k].end; i++)
            ascend_row(epoch, view, i, &own);
    }
    *found = own;
}
