#include "solvers/momentum.h"

#include <math.h>

#define LEAST_BALANCE 0.3

/* The curvature of all the movers is due only along what their rows share. Along the rest a step is
 * that many times too short, and any relaxation below 2 still ascends. */
static double relaxation_for(int movers) {
    return fmin(1.95, pow(movers, 0.3));
}

/* For rows of this stiffness, C * movers * curvature * |x|^2. */
static double strength_for(double stiffness, double relaxation) {
    /* Less than this does not repay the longer merge. */
    return stiffness > 0.6 ? 1 + 0.6 * stiffness / pow(relaxation, 0.7) : 1;
}

momentum_control momentum_start(double stiffness, int movers, bool kinked) {
    double relaxation = relaxation_for(movers), strength = strength_for(stiffness, relaxation);
    return (momentum_control){.step = {strength, strength, 0},
                              .relaxation = relaxation,
                              .stiffness = stiffness,
                              .balance = 1,
                              .most_balance = 3,
                              .damping = 1,
                              .most_inertia = kinked ? 0.25 : 1,
                              .best_gap = INFINITY};
}

void momentum_plan(momentum_control *control, double stiffness) {
    momentum_step *step = &control->step;
    double smoothing = control->epochs++ == 0 ? 1 : 0.3;
    control->stiffness =
        pow(control->stiffness, 1 - smoothing) * pow(fmax(stiffness, 1e-3), smoothing);
    step->strength = step->next_strength;
    step->next_strength = strength_for(control->stiffness * control->balance, control->relaxation);
    /* A fifth more than suits exact solves, since an epoch is not one. */
    double friction = 2.4 * control->damping / (sqrt(step->next_strength) + 1);
    step->inertia = step->strength > 1 && !control->restart
                        ? clamped(1 - friction, 0, control->most_inertia)
                        : 0;
}

void momentum_observe(momentum_control *control, double row_gaps, double lag, double uphill) {
    if (control->step.strength == 1 || control->epochs < 2)
        return;
    /* More strength makes the rows' steps easier, and the centre slower to follow. */
    double ratio = fmin(10, fmax(0.1, 0.7 * row_gaps / lag));
    control->balance =
        fmin(control->most_balance, fmax(LEAST_BALANCE, control->balance * pow(ratio, 0.08)));
    /* A few rows far stiffer than the rest answer the momentum late, and set it swinging. */
    bool swinging = row_gaps + lag > 1.5 * control->best_gap;
    control->damping = swinging ? 1.5 * control->damping : fmax(1, 0.98 * control->damping);
    control->best_gap =
        swinging || control->epochs < 4 ? INFINITY : fmin(control->best_gap, row_gaps + lag);
    control->restart = swinging || uphill > 0;
}

void momentum_back_off(momentum_control *control) {
    double undamped = 1 - 2 / (sqrt(control->step.strength) + 1);
    control->most_inertia = 0.6 * fmin(control->most_inertia, undamped);
    control->most_balance = fmax(LEAST_BALANCE, 0.6 * control->most_balance);
    control->relaxation = (1 + control->relaxation) / 2;
}

float sum_of_squares(int64_t count, const float *weights) {
    float squares = 0;
#pragma omp simd reduction(+ : squares) simdlen(16)
    for (int64_t j = 0; j < count; j++)
        squares += weights[j] * weights[j];
    return squares;
}

typedef struct {
    float pull, next_pull, scale, inertia;
} move_factors;

static move_factors factors_of(momentum_step step) {
    return (move_factors){(float)(step.strength - 1), (float)(step.next_strength - 1),
                          (float)(1 / step.next_strength), (float)step.inertia};
}

/* Only differences are scaled, so a large strength does not magnify the rounding. Returns w - u. */
static inline float move_weight(float pull, float next_pull, float scale, float inertia,
                                float change, float *weight, float *centre) {
    float slope = pull * (*centre - *weight);
    *centre = *weight + inertia * change;
    *weight += scale * (next_pull * inertia * change - slope);
    return slope;
}

void momentum_apply(momentum_step step, int64_t count, float *restrict weights,
                    float *restrict settled, float *restrict centre, tally *found) {
    move_factors by = factors_of(step);
    float lag = 0, uphill = 0;
#pragma omp simd reduction(+ : lag, uphill)
    for (int64_t j = 0; j < count; j++) {
        float change = weights[j] - settled[j];
        settled[j] = weights[j];
        float slope = move_weight(by.pull, by.next_pull, by.scale, by.inertia, change, weights + j,
                                  centre + j);
        lag += slope * slope;
        uphill += slope * change;
    }
    found->sum[MOMENTUM_LAG] += lag;
    found->sum[MOMENTUM_UPHILL] += uphill;
}

static void add_to_strands(const float *sums, int width, int entry, tally *found) {
    for (int first = 0; first < MOMENTUM_PERIOD; first += width)
        for (int strand = 0; strand < width; strand++)
            found[strand].sum[entry] += sums[first + strand];
}

void sum_strand_squares(int width, int64_t count, const float *weights, tally *found) {
    float squares[MOMENTUM_PERIOD] = {0};
    for (int64_t first = 0; first < count; first += MOMENTUM_PERIOD)
        for (int64_t k = 0; k < min_of(MOMENTUM_PERIOD, count - first); k++)
            squares[k] += weights[first + k] * weights[first + k];
    add_to_strands(squares, width, MOMENTUM_SQUARES, found);
}

void momentum_apply_strands(const momentum_step *steps, int width, int64_t count,
                            float *restrict weights, float *restrict settled,
                            float *restrict centre, tally *found) {
    float pull[MOMENTUM_PERIOD], next_pull[MOMENTUM_PERIOD], scale[MOMENTUM_PERIOD];
    float inertia[MOMENTUM_PERIOD], lag[MOMENTUM_PERIOD] = {0}, uphill[MOMENTUM_PERIOD] = {0};
    move_factors by[MOMENTUM_PERIOD];
    for (int k = 0; k < MOMENTUM_PERIOD; k++) {
        by[k] = k < width ? factors_of(steps[k]) : by[k - width];
        pull[k] = by[k].pull;
        next_pull[k] = by[k].next_pull;
        scale[k] = by[k].scale;
        inertia[k] = by[k].inertia;
    }
    for (int64_t first = 0; first < count; first += MOMENTUM_PERIOD)
        for (int64_t k = 0, j = first; k < min_of(MOMENTUM_PERIOD, count - first); k++, j++) {
            float change = weights[j] - settled[j];
            settled[j] = weights[j];
            float slope = move_weight(pull[k], next_pull[k], scale[k], inertia[k], change,
                                      weights + j, centre + j);
            lag[k] += slope * slope;
            uphill[k] += slope * change;
        }
    add_to_strands(lag, width, MOMENTUM_LAG, found);
    add_to_strands(uphill, width, MOMENTUM_UPHILL, found);
}
