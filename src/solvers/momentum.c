#include "solvers/momentum.h"

#include "base/tune.h"

#include <math.h>

double momentum_strength(double stiffness) {
    double strength = TUNE("KC", 0.45) * stiffness;
    return strength > TUNE("KMIN", 1.3) ? strength : 1;
}

double momentum_inertia(double strength) {
    return TUNE("BS", 1) * (sqrt(strength) - 1) / (sqrt(strength) + 1);
}

static float sum_of_squares(int64_t count, const float *weights) {
    float squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(16)
    for (int64_t j = 0; j < count; j++)
        squares += weights[j] * weights[j];
    return squares;
}

void momentum_apply(momentum_step step, int64_t count, float *weights, float *settled,
                    float *centre, tally *found) {
    found->sum[MOMENTUM_SQUARES] += sum_of_squares(count, weights);
    if (!momentum_is_on(step))
        return;
    float pull = (float)(step.strength - 1), next_pull = (float)(step.next_strength - 1);
    float scale = (float)(1 / step.next_strength), inertia = (float)step.inertia;
    float lag = 0, uphill = 0;
#pragma omp simd reduction(+ : lag, uphill)
    for (int64_t j = 0; j < count; j++) {
        /* Only differences are scaled, so a large strength does not magnify the rounding. */
        float weight = weights[j], change = weight - settled[j];
        float slope = pull * (centre[j] - weight); /* w - u */
        lag += slope * slope;
        uphill += slope * change;
        settled[j] = weight;
        centre[j] = weight + inertia * change;
        weights[j] = weight + scale * (next_pull * inertia * change - slope);
    }
    found->sum[MOMENTUM_LAG] += lag;
    found->sum[MOMENTUM_UPHILL] += uphill;
}
