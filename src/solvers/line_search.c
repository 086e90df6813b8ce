#include "solvers/line_search.h"

#include "solvers/logistic.h"

enum { SLOPE, CURVATURE };

typedef struct {
    const problem *task;
    const double *step, *step_product;
    double length;
} line;

static tally penalty_along(void *context, span part) {
    const line *along = context;
    const double *weights = along->task->weights, *step = along->step;
    double slope = 0, curvature = 0;
#pragma omp simd reduction(+ : slope, curvature)
    for (int64_t j = part.begin; j < part.end; j++) {
        slope += weights[j] * step[j];
        curvature += step[j] * step[j];
    }
    return (tally){{slope, curvature}};
}

static tally loss_along(void *context, span part) {
    const line *along = context;
    const problem *task = along->task;
    double slope = 0, curvature = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        double change = task->sign[i] * along->step_product[i];
        logistic_point at = logistic_at(task->sign[i] * task->product[i] + along->length * change);
        slope -= at.dual * change;
        curvature += at.curvature * change * change;
    }
    return (tally){{task->c * slope, task->c * curvature}};
}

double line_search(const problem *task, const double *step, const double *step_product) {
    line along = {task, step, step_product, 1};
    tally penalty = for_features(task, penalty_along, &along);
    double low = 0, high = INFINITY;
    for (int trial = 0; trial < 64; trial++) {
        tally loss = for_rows(task, loss_along, &along);
        double length = along.length;
        double slope = loss.sum[SLOPE] + penalty.sum[SLOPE] + length * penalty.sum[CURVATURE];
        double next = length - slope / (loss.sum[CURVATURE] + penalty.sum[CURVATURE]);
        *(slope < 0 ? &low : &high) = length;
        if (slope == 0 || (trial < 3 && fabs(next - length) < 0.1 * length))
            return fmin(length, next); /* a longer one might meet a row that turns wrong */
        if (high - low < 0.02 * low)
            break;
        /* Newton's steps crawl along the loss's exponential tail, so soon double or bisect. */
        bool trusted = trial < 2 && next > low && next < fmin(high, 8 * length);
        along.length = trusted ? next : (isinf(high) ? 2 * length : (low + high) / 2);
    }
    return low;
}
