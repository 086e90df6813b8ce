/* The logistic loss. `margin` is y(w.x + b). `dual` is a row's dual variable over C, in [0, 1]. */
#ifndef PASSEL_SOLVERS_LOGISTIC_H
#define PASSEL_SOLVERS_LOGISTIC_H

#include <math.h>

/* A guess at a(1 - a) for the rows that matter, before any has been seen. */
#define TYPICAL_CURVATURE 0.1

static inline double sigmoid(double logit) {
    return 1 / (1 + exp(-logit));
}

typedef struct {
    double loss;
    double dual;      /* the one that suits the margin: minus the loss's slope */
    double curvature; /* dual * (1 - dual), without the cancellation */
} logistic_point;

/* Leaves out the loss, which costs a logarithm. */
static inline logistic_point logistic_slope(double margin) {
    double small = exp(-fabs(margin)), scale = 1 / (1 + small);
    return (logistic_point){.dual = margin > 0 ? small * scale : scale,
                            .curvature = small * scale * scale};
}

static inline logistic_point logistic_at(double margin) {
    logistic_point point = logistic_slope(margin);
    point.loss = log1p(exp(-fabs(margin))) + (margin < 0 ? -margin : 0);
    return point;
}

static inline double logistic_entropy(double dual) {
    return dual > 0 && dual < 1 ? -dual * log(dual) - (1 - dual) * log1p(-dual) : 0;
}

/* The row's share of the duality gap, over C: 0 just when the dual suits the margin. */
static inline double logistic_row_gap(double loss, double margin, double dual, double entropy) {
    return loss + dual * margin - entropy;
}

typedef struct {
    double dual, logit;
} logistic_dual;

/* One step of dual coordinate ascent: nearly solves
 *     logit + margin + stiffness * (sigmoid(logit) - from.dual) = 0.
 * The root lies between from.logit and -margin, which safeguards Newton's steps. */
static inline logistic_dual logistic_dual_step(logistic_dual from, double margin,
                                               double stiffness) {
    logistic_dual to = from;
    double excess = from.logit + margin;
    double enough = fabs(excess) < 0.5 ? 0.1 * fabs(excess) : 0.05;
    double low = excess > 0 ? -margin : from.logit, high = excess > 0 ? from.logit : -margin;
    for (int step = 0; step < 100; step++) {
        to.logit -= excess / (1 + stiffness * to.dual * (1 - to.dual));
        if (to.logit < low || to.logit > high || step % 4 == 3)
            to.logit = (low + high) / 2;
        to.dual = sigmoid(to.logit);
        excess = to.logit + margin + stiffness * (to.dual - from.dual);
        if (!(fabs(excess) > enough + 1e-12))
            break;
        *(excess > 0 ? &high : &low) = to.logit;
    }
    return to;
}

#endif
