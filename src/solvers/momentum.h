/* Acceleration by a moving proximal term, (strength - 1) / 2 * |w - centre|^2. With it
 *     w = (u + (strength - 1) * centre) / strength,
 * and a row's step meets 1 / strength of the curvature. After each epoch the centre moves to the
 * weights, and on along their last change. */
#ifndef PASSEL_SOLVERS_MOMENTUM_H
#define PASSEL_SOLVERS_MOMENTUM_H

#include "solvers/problem.h"

typedef struct {
    double strength, next_strength; /* at least 1; 1 is no momentum */
    double inertia;                 /* the share of the last change to go on by */
} momentum_step;

/* Sets the momentum from what the epochs show. */
typedef struct {
    momentum_step step;
    double relaxation; /* from 1 to 2; divides the stiffness of a row's step */
    double stiffness;  /* smoothed over the epochs */
    double balance;    /* scales the strength, to keep the two parts of the gap alike */
    double damping;    /* at least 1; scales the inertia's distance from 1 */
    double most_balance, most_inertia;
    double best_gap; /* since the last restart */
    bool restart;
    int64_t epochs;
} momentum_control;

/* `movers` is the number of copies of the weights that move at once. On a `kinked` loss the weights
 * and duals circle each other, and much inertia keeps them circling. */
momentum_control momentum_start(double stiffness, int movers, bool kinked);
/* Before a merge, given the stiffness of the rows that hold the gap. */
void momentum_plan(momentum_control *control, double stiffness);
/* After a merge, given the rows' part of the gap, the part |w - u|^2 / 2, and MOMENTUM_UPHILL. */
void momentum_observe(momentum_control *control, double row_gaps, double lag, double uphill);

/* For when the gap has stopped falling: weights and duals may be circling each other. */
void momentum_back_off(momentum_control *control);

static inline bool momentum_is_on(momentum_step step) {
    return step.strength > 1 || step.next_strength > 1;
}

enum { MOMENTUM_SQUARES, MOMENTUM_LAG, MOMENTUM_UPHILL };

float sum_of_squares(int64_t count, const float *weights);

/* Turns `count` merged weights into the next epoch's, and updates `settled` (the merged weights)
 * and `centre`. Adds |w - u|^2 and the objective's slope along the last change to `found`.
 */
void momentum_apply(momentum_step step, int64_t count, float *weights, float *settled,
                    float *centre, tally *found);
/* The same two for a bundle's weights, `width` strands to a feature, with a step and a tally for
 * each strand. The width divides MOMENTUM_PERIOD. */
enum { MOMENTUM_PERIOD = 96 };
void sum_strand_squares(int width, int64_t count, const float *weights, tally *found);
void momentum_apply_strands(const momentum_step *steps, int width, int64_t count, float *weights,
                            float *settled, float *centre, tally *found);

/* From u and the centre, which is undefined without momentum. */
static inline float momentum_weight(double strength, double u, float centre) {
    double pull = strength > 1 ? (strength - 1) * centre : 0;
    return (float)((u + pull) / strength);
}

#endif
