#include "validation/path.h"

#include "base/error.h"
#include "base/losses.h"
#include "base/numbers.h"
#include "io/low_parts.h"
#include "solvers/loss.h"

#include <float.h>

enum { SAMPLED_VALUES = 1 << 16, OUTSIZE = 16, FEWEST_STEPS = 10, PATIENCE = 3 };

/* Under L2, C |x|^2 times the loss's curvature is how far one row moves its own margin, whatever
 * the number of rows. This little leaves the model all but blind. */
static const double FIRST_LEVERAGE = 1.0 / 640;
/* A relative change in a score that is worth no more fits. */
static const double NEGLIGIBLE = 1e-4;

static int64_t sample_count(const sparse_rows *rows) {
    return rows->value ? min_of(rows_nonzeros(rows), SAMPLED_VALUES) : 0;
}

/* In data that has kept digits, the size of a huge value says nothing of how much it varies. */
static bool size_misleads(const sparse_rows *rows, float value) {
    return rows->remainders.start && is_extreme(value);
}

static double sampled_size(const sparse_rows *rows, int64_t k) {
    const span all = {0, rows_nonzeros(rows)};
    const float value = rows->value[span_part(all, k, sample_count(rows)).begin];
    return size_misleads(rows, value) ? 1 : fabs((double)value);
}

/* Values far above the median count as this. A column of timestamps would otherwise start the path
 * so low that the search gave up before any other feature had a weight. */
static double size_cap(const sparse_rows *rows) {
    enum { LEAST_EXPONENT = FLT_MIN_EXP - FLT_MANT_DIG };
    int32_t counts[FLT_MAX_EXP - LEAST_EXPONENT] = {0};
    for (int64_t k = 0; k < sample_count(rows); k++)
        counts[max_of(ilogb(sampled_size(rows, k)), LEAST_EXPONENT) - LEAST_EXPONENT]++;
    int place = 0;
    for (int64_t below = counts[0]; 2 * below < sample_count(rows);)
        below += counts[++place];
    return ldexp(OUTSIZE, place + LEAST_EXPONENT);
}

static double typical_squared_norm(const sparse_rows *rows) {
    const double nonzeros = (double)rows_nonzeros(rows), cap = size_cap(rows);
    double mean_log = 0;
    for (int64_t k = 0; k < sample_count(rows); k++)
        mean_log += log(fmin(sampled_size(rows, k), cap)) / (double)sample_count(rows);
    return nonzeros > 0 ? nonzeros / (double)rows->count * exp(2 * mean_log) : 1;
}

static double mean_weight(const population *all) {
    double total = 0, count = 0;
    for (int64_t i = 0; i < all->data->rows.count; i++) {
        total += population_weight(all, i);
        count += population_weight(all, i) > 0;
    }
    return total / count;
}

static double target_of(const population *all, int64_t row, int64_t class_index) {
    double label = all->data->label[row];
    if (all->class_count == 0)
        return label;
    return label == all->labels[class_index] ? 1 : -1;
}

static double mean_target(const population *all, int64_t class_index) {
    double sum = 0, total = 0;
    for (int64_t i = 0; i < all->data->rows.count; i++) {
        sum += population_weight(all, i) * target_of(all, i, class_index);
        total += population_weight(all, i);
    }
    return sum / total;
}

/* With no weights and the best intercept, a row's slope is this times its target less the mean
 * target. The hinge has many such slopes; these are even over the larger class. */
static double slope_factor(loss_kind loss, double mean) {
    if (loss == LOSS_HINGE)
        return 1 / (1 + fabs(mean));
    return loss == LOSS_LOGISTIC ? 0.5 : 2;
}

/* Of the loss along any feature, at the model that has no weights. Leaves `slopes` at 0. */
static double steepest_slope(const population *all, const passel_options *options,
                             int64_t class_index, double cap, double *slopes) {
    const sparse_rows *rows = &all->data->rows;
    const double mean = options->intercept ? mean_target(all, class_index) : 0;
    for (int64_t i = 0; i < rows->count; i++) {
        double residual = population_weight(all, i) * (target_of(all, i, class_index) - mean);
        for (int64_t at = rows->start[i]; at < rows->start[i + 1]; at++) {
            const float value = rows->value ? rows->value[at] : 1;
            if (!size_misleads(rows, value))
                slopes[rows->column[at]] += residual * clamped(value, -cap, cap);
        }
    }
    double steepest = 0;
    for (int64_t j = 0; j < rows->column_count; j++) {
        steepest = fmax(steepest, fabs(slopes[j]));
        slopes[j] = 0;
    }
    return steepest * slope_factor(loss_named(options->loss), mean);
}

passel_status path_first_c(const population *all, const passel_options *options, double *c,
                           passel_error *error) {
    double steepest = 0;
    if (options->l1_ratio > 0) {
        arena memory = {0};
        double *slopes = ARENA_ARRAY(&memory, double, all->data->rows.column_count);
        const double cap = size_cap(&all->data->rows);
        const int64_t vectors = all->class_count > 2 ? all->class_count : 1;
        for (int64_t k = 0; slopes && k < vectors; k++)
            steepest = fmax(steepest, steepest_slope(all, options, k, cap, slopes));
        arena_release(&memory);
        if (!slopes)
            return FAIL_NO_MEMORY(error);
    }
    /* The first weight appears where C times the steepest slope passes the L1 penalty's. */
    double curvature = LOSSES[loss_named(options->loss)].typical_curvature * mean_weight(all);
    double least = steepest > 0
                       ? options->l1_ratio / steepest
                       : FIRST_LEVERAGE / curvature / typical_squared_norm(&all->data->rows);
    least = fmin(fmax(least, PASSEL_MIN_C), ldexp(PASSEL_MAX_C, -FEWEST_STEPS));
    *c = exp2(ceil(log2(least)));
    return PASSEL_OK;
}

bool path_goes_on(const passel_cv_step *steps, int count, double sense) {
    if (count == PATH_MOST_STEPS || 2 * steps[count - 1].c > PASSEL_MAX_C)
        return false;
    int last_gain = 0;
    bool flat = true; /* as accuracy is while every model predicts the majority */
    for (int k = 1; k < count; k++) {
        double change = sense * (steps[k].mean - steps[last_gain].mean);
        double margin = NEGLIGIBLE * fabs(steps[last_gain].mean);
        flat &= fabs(change) <= margin;
        last_gain = change > margin ? k : last_gain;
    }
    return count < (flat ? 2 * FEWEST_STEPS : FEWEST_STEPS) || count - last_gain <= PATIENCE;
}
