#include "solvers/line_search.h"

enum { SLOPE, CURVATURE, VALUE };

typedef struct {
    const problem *task;
    const double *step, *step_product;
    double length;
} line;

static tally penalty_along(void *context, span part) {
    const line *along = context;
    const double *weights = along->task->weights, *step = along->step;
    double slope = 0, curvature = 0, squares = 0;
#pragma omp simd reduction(+ : slope, curvature, squares)
    for (int64_t j = part.begin; j < part.end; j++) {
        slope += weights[j] * step[j];
        curvature += step[j] * step[j];
        squares += weights[j] * weights[j];
    }
    return (tally){{slope, curvature, squares / 2}};
}

static tally loss_along(void *context, span part) {
    const line *along = context;
    const problem *task = along->task;
    double slope = 0, curvature = 0;
    loss_sum losses = {0};
    for (int64_t i = part.begin; i < part.end; i++) {
        double change = along->step_product[i];
        loss_point at = row_loss_at(&task->smooth, i, task->product[i] + along->length * change);
        loss_add(&losses, at);
        slope -= at.dual * change;
        curvature += at.curvature * change * change;
    }
    return (tally){{task->c * slope, task->c * curvature, task->c * loss_total(losses)}};
}

double line_search(const problem *task, const double *step, const double *step_product,
                   double objective) {
    tally ridge = for_features(task, penalty_along, &(line){task, step});
    penalty_line penalty = {ridge.sum[VALUE], ridge.sum[SLOPE], ridge.sum[CURVATURE]};
    return line_search_under(task, penalty, step_product, objective);
}

double line_search_under(const problem *task, penalty_line penalty, const double *step_product,
                         double objective) {
    line along = {task, NULL, step_product, 1};
    double low = 0, high = INFINITY;
    for (int trial = 0; trial < 100; trial++) {
        tally loss = for_rows(task, loss_along, &along);
        double length = along.length;
        double slope = loss.sum[SLOPE] + penalty.slope + length * penalty.curvature;
        double next = length - slope / (loss.sum[CURVATURE] + penalty.curvature);
        *(slope < 0 ? &low : &high) = length;
        double value = loss.sum[VALUE] + penalty.value +
                       length * (penalty.slope + length * penalty.curvature / 2);
        if (trial == 0 && (value < penalty.whole_below || (penalty.capped && slope <= 0)))
            return 1;
        /* High on the loss's steep side Newton's steps are short too, so look at the value. By
         * convexity no shorter length is worse than both ends; a longer one might be. */
        bool descends = slope <= 0 || value <= objective * (1 + 1e-13);
        if (descends && trial == 0 && fabs(slope) < 1e-20 * objective)
            return 1; /* the slope is lost in rounding, and says nothing against Newton's length */
        if (slope == 0 || (descends && trial < 3 && fabs(next - length) < 0.1 * length))
            return fmin(length, next);
        if (high - low < 0.02 * low)
            break;
        /* Newton's steps crawl along the loss's exponential tail, so soon double or bisect. */
        bool trusted = trial < 2 && next > low && next < fmin(high, 8 * length);
        double split = low == 0 && trial > 3 ? high / 16 : (low + high) / 2;
        along.length = trusted ? next : (isinf(high) ? 2 * length : split);
    }
    return low;
}
