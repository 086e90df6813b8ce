/* The logistic loss. `margin` is y(w.x + b). `dual` is a row's dual variable over C, in [0, 1]. */
#ifndef PASSEL_SOLVERS_LOGISTIC_H
#define PASSEL_SOLVERS_LOGISTIC_H

#include <math.h>

static inline double sigmoid(double logit) {
    return 1 / (1 + exp(-logit));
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

/* One Newton step in the dual itself. The update waits for two operations on the margin and no
 * more; the logit follows meanwhile, by the series of 2 atanh. */
static inline logistic_dual logistic_near_step(logistic_dual from, double margin,
                                               double stiffness) {
    double curvature = from.dual * (1 - from.dual);
    double change = (from.logit + margin) * (-curvature / (1 + stiffness * curvature));
    double z = change / (2 * curvature + change * (1 - 2 * from.dual) + 1e-300), z2 = z * z;
    double series = 2 + z2 * (2.0 / 3 + z2 * (2.0 / 5 + z2 * (2.0 / 7 + z2 * (2.0 / 9))));
    return (logistic_dual){from.dual + change, from.logit + z * series};
}

/* Newton's steps in the logit. The root lies between from.logit and -margin, which guards them. */
static inline logistic_dual logistic_far_step(logistic_dual from, double margin, double stiffness) {
    logistic_dual to = from;
    double excess = from.logit + margin;

    double low = excess > 0 ? -margin : from.logit, high = excess > 0 ? from.logit : -margin;
    for (int step = 0; step < 100; step++) {
        to.logit -= excess / (1 + stiffness * to.dual * (1 - to.dual));
        if (to.logit < low || to.logit > high || step % 4 == 3)
            to.logit = (low + high) / 2;
        to.dual = sigmoid(to.logit);
        excess = to.logit + margin + stiffness * (to.dual - from.dual);
        if (!(fabs(excess) > SETTLED_EXCESS))
            break;
        *(excess > 0 ? &high : &low) = to.logit;
    }
    return to;
}

/* One step of dual coordinate ascent: nearly solves
 *     logit + margin + stiffness * (sigmoid(logit) - from.dual) = 0. */
static inline logistic_dual logistic_dual_step(logistic_dual from, double margin,
                                               double stiffness) {
    return fabs(from.logit + margin) < NEAR_LOGIT ? logistic_near_step(from, margin, stiffness)
                                                  : logistic_far_step(from, margin, stiffness);
}

#endif
