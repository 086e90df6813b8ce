/* The logistic loss. `margin` is y(w.x + b). `dual` is a row's dual variable over C, in [0, 1]. */
#ifndef PASSEL_SOLVERS_LOGISTIC_H
#define PASSEL_SOLVERS_LOGISTIC_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

static inline double sigmoid(double logit) {
    return 1 / (1 + exp(-logit));
}

/* exp(-logit) to within 4e-7, relative, for a logit within 35 of 0. Beyond, squares would
 * underflow. */
static inline __attribute__((always_inline)) float quick_odds(float logit) {
    const float shifter = 0x1.8p23F; /* adding it leaves the nearest integer in the low bits */
    float floored = logit > -35 ? logit : -35;
    float power = -1.442695041F * (floored < 35 ? floored : 35), shifted = power + shifter;
    float f = power - (shifted - shifter), f2 = f * f;
    float odds = (1 + 0.6931470F * f) +
                 f2 * ((0.2402212F + 0.05550713F * f) + f2 * (0.009675541F + 0.001327647F * f));
    union {
        float number;
        uint32_t bits;
    } exponent = {shifted};
    exponent.bits = (exponent.bits + 127) << 23;
    return odds * exponent.number;
}

static inline double rough_sigmoid(double logit) {
    return fabs(logit) < 30 ? 1 / (1 + (double)quick_odds((float)logit)) : sigmoid(logit);
}

/* A loss at one margin. Its value is weight * (plain + log(1 + odds)). */
typedef struct {
    double dual; /* the one that suits the margin: minus the loss's slope */
    double curvature;
    double plain, odds, weight;
} loss_point;

static inline loss_point logistic_at(double margin) {
    double odds = exp(-fabs(margin)), scale = 1 / (1 + odds);
    /* The margin's sign is a coin toss to a branch predictor, so it is used as a number. */
    double wrong = 0.5 - copysign(0.5, margin);
    return (loss_point){(wrong + (1 - wrong) * odds) * scale, odds * scale * scale, -wrong * margin,
                        odds, 1};
}

static inline double logistic_entropy(double dual) {
    return dual > 0 && dual < 1 ? -dual * log(dual) - (1 - dual) * log1p(-dual) : 0;
}

typedef struct {
    double dual, logit;
} logistic_dual;

/* How far a logit may be from -margin for the entropy to pass as quadratic. */
#define NEAR_LOGIT 0.4
/* A step may leave its equation this far from solved. */
#define SETTLED_EXCESS (0.1 * NEAR_LOGIT)

/* A step of dual coordinate ascent nearly solves
 *     logit + margin + stiffness * (sigmoid(logit) - from.dual) = 0.
 * Near the root, one Newton step in the dual does. Its change is logit + margin times this. */
static inline double logistic_response(double dual, double stiffness) {
    double curvature = dual * (1 - dual);
    return -curvature / (1 + stiffness * curvature);
}

/* For such a change, by the series of 2 atanh. */
static inline double logit_change(double dual, double change) {
    double z = change / (2 * dual * (1 - dual) + change * (1 - 2 * dual) + 1e-300), z2 = z * z;
    return z * (2 + z2 * (2.0 / 3 + z2 * (2.0 / 5 + z2 * (2.0 / 7 + z2 * (2.0 / 9)))));
}

/* The root lies between from.logit and -margin, whose sigmoid is `suited`. The secant between the
 * two nearly always finds it, and guarded Newton steps do otherwise. */
static inline logistic_dual logistic_far_step(logistic_dual from, double margin, double suited,
                                              double stiffness) {
    double excess = from.logit + margin, size = fabs(excess);
    double low = excess > 0 ? -margin : from.logit, high = excess > 0 ? from.logit : -margin;
    logistic_dual to = {0,
                        from.logit - excess * size / (size + stiffness * fabs(from.dual - suited))};
    /* Stiffness magnifies the error of the dual. */
    bool rough = stiffness < 1e4;
    to.dual = rough ? rough_sigmoid(to.logit) : sigmoid(to.logit);
    for (int step = 0; step < 100; step++) {
        excess = to.logit + margin + stiffness * (to.dual - from.dual);
        if (!(fabs(excess) > SETTLED_EXCESS))
            break;
        *(excess > 0 ? &high : &low) = to.logit;
        to.logit -= excess / (1 + stiffness * to.dual * (1 - to.dual));
        if (to.logit < low || to.logit > high || step % 4 == 3)
            to.logit = (low + high) / 2;
        to.dual = rough ? rough_sigmoid(to.logit) : sigmoid(to.logit);
    }
    return to;
}

#endif
