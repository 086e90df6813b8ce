/* The loops over one row for a bundle of classes. The compiler vectorises them across the strands,
 * and each is compiled for every width, so that a feature's strands stay in registers. Nothing is
 * fused, so all kernel sets give the same bits. */
#include "solvers/bundle_step.h"
#include "solvers/row_step.h"

#define EACH_STRAND _Pragma("omp simd") for (int strand = 0; strand < width; strand++)

KERNEL_INLINE float value_at(const sparse_row *row, int64_t k, bool ones) {
    return ones ? 1 : row->value[k];
}

KERNEL_INLINE void dot_bundle_as(int width, bool ones, sparse_row row, const float *restrict view,
                                 float *restrict product) {
    float even[WIDEST_BUNDLE], odd[WIDEST_BUNDLE];
    for (int64_t k = 0; k < row.length; k += 16) {
        __builtin_prefetch(row.column + k + PREFETCH_AHEAD, 0, 2);
        if (!ones)
            __builtin_prefetch(row.value + k + PREFETCH_AHEAD, 0, 2);
    }
    EACH_STRAND even[strand] = odd[strand] = 0;
    int64_t k = 0;
    for (; k + 1 < row.length; k += 2) {
        column_pair pair = pair_at(row.column + k);
        float first = value_at(&row, k, ones), second = value_at(&row, k + 1, ones);
        EACH_STRAND even[strand] += first * view[pair.first * width + strand];
        EACH_STRAND odd[strand] += second * view[pair.second * width + strand];
    }
    if (k < row.length)
        EACH_STRAND even[strand] +=
            value_at(&row, k, ones) * view[(size_t)row.column[k] * width + strand];
    EACH_STRAND product[strand] = even[strand] + odd[strand];
}

KERNEL_INLINE void add_bundle_as(int width, bool ones, sparse_row row, const float *restrict scale,
                                 float *restrict view) {
    float own[WIDEST_BUNDLE];
    EACH_STRAND own[strand] = scale[strand];
    for (int64_t k = 0; k < row.length; k++) {
        float *weights = view + (size_t)row.column[k] * width, value = value_at(&row, k, ones);
        EACH_STRAND weights[strand] += value * own[strand];
    }
}

KERNEL_INLINE void prefetch_strands(const void *first, size_t bytes) {
    for (size_t offset = 0; offset < bytes; offset += 64)
        __builtin_prefetch((const char *)first + offset);
}

KERNEL_INLINE void sweep_bundle_as(int width, bool ones, sparse_row row, int reach,
                                   const float *restrict view, double *restrict product,
                                   const double *restrict scale, double *restrict sum) {
    double own[WIDEST_BUNDLE], total[WIDEST_BUNDLE];
    EACH_STRAND own[strand] = scale[strand];
    EACH_STRAND total[strand] = 0;
    for (int64_t k = 0; k < row.length; k++) {
        size_t first = (size_t)row.column[k] * width;
        size_t ahead = (size_t)row.column[k + reach] * width;
        prefetch_strands(view + ahead, width * sizeof *view);
        prefetch_strands(sum + ahead, width * sizeof *sum);
        double value = value_at(&row, k, ones);
        EACH_STRAND total[strand] += value * view[first + strand];
        EACH_STRAND sum[first + strand] += value * own[strand];
    }
    EACH_STRAND product[strand] = total[strand];
}

KERNEL_INLINE float lesser(float a, float b) {
    return a < b ? a : b;
}

KERNEL_INLINE float greater(float a, float b) {
    return a > b ? a : b;
}

KERNEL_INLINE float strand_sigmoid(float logit) {
    return 1 / (1 + quick_odds(logit));
}

/* A row's step in each strand, as a row_step holds it for one class. */
typedef struct {
    float from[WIDEST_BUNDLE], margin[WIDEST_BUNDLE], stiffness[WIDEST_BUNDLE];
    float dual[WIDEST_BUNDLE], logit[WIDEST_BUNDLE];
    float gap[WIDEST_BUNDLE], loss[WIDEST_BUNDLE], curvature[WIDEST_BUNDLE];
} strand_steps;

KERNEL_INLINE float step_excess(const strand_steps *to, int strand) {
    return to->logit[strand] + to->margin[strand] +
           to->stiffness[strand] * (to->dual[strand] - to->from[strand]);
}

KERNEL_INLINE bool strands_are_settled(int width, const strand_steps *to) {
    int unsettled = 0;
#pragma omp simd reduction(| : unsettled)
    for (int strand = 0; strand < width; strand++)
        unsettled |= fabsf(step_excess(to, strand)) > (float)SETTLED_EXCESS;
    return !unsettled;
}

/* Solves the equation of logistic_far_step. The secant between the two ends of the root's bracket
 * nearly always does, and has no branch; guarded Newton steps mend the strands that it misses. */
KERNEL_INLINE void logistic_steps(int width, const float *logit, strand_steps *to) {
    float low[WIDEST_BUNDLE], high[WIDEST_BUNDLE];
    EACH_STRAND {
        float goal = -to->margin[strand], excess = logit[strand] - goal;
        float surplus = fabsf(to->from[strand] - strand_sigmoid(goal));
        to->gap[strand] = surplus * fabsf(excess) / 2;
        float share = fabsf(excess) / (fabsf(excess) + to->stiffness[strand] * surplus + 1e-30F);
        to->logit[strand] = logit[strand] - share * excess;
        to->dual[strand] = strand_sigmoid(to->logit[strand]);
        low[strand] = lesser(logit[strand], goal);
        high[strand] = greater(logit[strand], goal);
    }
    for (int step = 0; step < 40 && !strands_are_settled(width, to); step++) {
        int bisects = step % 4 == 3;
        EACH_STRAND {
            float at = to->logit[strand], dual = to->dual[strand], excess = step_excess(to, strand);
            float least = excess > 0 ? low[strand] : at, most = excess > 0 ? at : high[strand];
            float next = at - excess / (1 + to->stiffness[strand] * dual * (1 - dual));
            next = (next < least) | (next > most) | bisects ? (least + most) / 2 : next;
            low[strand] = least;
            high[strand] = most;
            to->logit[strand] = fabsf(excess) > (float)SETTLED_EXCESS ? next : at;
            to->dual[strand] = strand_sigmoid(to->logit[strand]);
        }
    }
    EACH_STRAND {
        to->loss[strand] = ROUGH_LOSS(to->dual[strand], to->logit[strand]);
        to->curvature[strand] = to->dual[strand] * (1 - to->dual[strand]);
    }
}

KERNEL_INLINE void quadratic_steps(int width, loss_shape shape, strand_steps *to) {
    /* GCC vectorises a loop that holds a struct only without the pragma. */
#pragma GCC unroll 1
    for (int strand = 0; strand < width; strand++) {
        row_step step = quadratic_row_step(&shape, to->from[strand], to->margin[strand],
                                           quadratic_response(&shape, to->stiffness[strand]));
        to->dual[strand] = (float)step.dual;
        to->logit[strand] = 0;
        to->gap[strand] = (float)step.gap;
        to->loss[strand] = (float)step.loss;
        to->curvature[strand] = (float)step.curvature;
    }
}

KERNEL_INLINE bool step_bundle_as(int width, bundle_step *restrict step, bundle_row row) {
    strand_steps to;
    float target = (float)step->shape.target;
    EACH_STRAND {
        float intercept =
            step->intercept[strand] + step->intercept_reach[strand] * step->imbalance[strand];
        to.from[strand] = fabsf(row.dual[strand]);
        to.margin[strand] =
            copysignf(1, row.dual[strand]) * (step->product[strand] + intercept) - target;
        to.stiffness[strand] =
            row.weight * step->step_caution[strand] *
            (step->reach[strand] * row.squared_norm + step->intercept_reach[strand]);
    }
    if (step->shape.kind == LOSS_LOGISTIC)
        logistic_steps(width, row.logit, &to);
    else
        quadratic_steps(width, step->shape, &to);
    int moves = 0;
#pragma omp simd reduction(| : moves)
    for (int strand = 0; strand < width; strand++) {
        float gap = row.weight * to.gap[strand], curvature = row.weight * to.curvature[strand];
        step->gaps[strand] += gap;
        step->loss[strand] += row.weight * to.loss[strand];
        step->curvature[strand] += curvature;
        step->visits[strand] += curvature > 0 ? 1.0F : 0;
        step->stiffness[strand] += gap * curvature * row.capped_norm;
        moves |= (gap >= step->negligible_gap[strand]) & (to.dual[strand] != to.from[strand]);
    }
    if (!moves)
        return false;
    EACH_STRAND {
        float dual = copysignf(to.dual[strand], row.dual[strand]);
        float change = row.weight * (dual - row.dual[strand]);
        step->imbalance[strand] += change;
        step->scale[strand] = change * step->reach[strand];
        row.dual[strand] = dual;
        row.logit[strand] = to.logit[strand];
    }
    return true;
}

#define DEFINE_BUNDLE_KERNELS(width)                                                               \
    static void ascend_bundle_##width(const sparse_row *row, const bundle_row *duals,              \
                                      bundle_step *step, float *view) {                            \
        if (row->value)                                                                            \
            dot_bundle_as(width, false, *row, view, step->product);                                \
        else                                                                                       \
            dot_bundle_as(width, true, *row, view, step->product);                                 \
        if (!step_bundle_as(width, step, *duals))                                                  \
            return;                                                                                \
        if (row->value)                                                                            \
            add_bundle_as(width, false, *row, step->scale, view);                                  \
        else                                                                                       \
            add_bundle_as(width, true, *row, step->scale, view);                                   \
    }                                                                                              \
    static void sweep_bundle_##width(const sparse_row *row, int reach, const float *view,          \
                                     double *product, const double *scale, double *sum) {          \
        if (row->value)                                                                            \
            sweep_bundle_as(width, false, *row, reach, view, product, scale, sum);                 \
        else                                                                                       \
            sweep_bundle_as(width, true, *row, reach, view, product, scale, sum);                  \
    }
FOR_BUNDLE_WIDTHS(DEFINE_BUNDLE_KERNELS)

#define LIST_BUNDLE_KERNELS(width) {width, ascend_bundle_##width, sweep_bundle_##width},
static const bundle_kernels BUNDLE_KERNELS[] = {FOR_BUNDLE_WIDTHS(LIST_BUNDLE_KERNELS){0}};
