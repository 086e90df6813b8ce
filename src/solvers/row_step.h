/* What a row's step of dual coordinate ascent comes to, for one class or for a bundle's strand. */
#ifndef PASSEL_SOLVERS_ROW_STEP_H
#define PASSEL_SOLVERS_ROW_STEP_H

#include "solvers/loss.h"

/* In the row's plain dual, and without its weight. */
typedef struct {
    double dual, gap, loss, curvature;
} row_step;

/* The entries of an epoch's tally. */
enum {
    ASCENT_IMBALANCE, /* the change of sum(a y) */
    ASCENT_GAPS,      /* about the rows' gaps, each as it was when visited */
    ASCENT_CURVATURE, /* sum of the rows' curvatures */
    ASCENT_STIFFNESS, /* sum of gap * curvature * |x|^2 */
    ASCENT_LOSS,
    ASCENT_VISITS,
    ASCENT_DRIFT, /* sum of gap * |change of margin since the last visit| */
};

/* In ASCENT_STIFFNESS, a row counts for at most this many times the mean |x|^2. */
enum { ASCENT_NORM_CAP = 30 };

/* The logistic loss at the margin that suits a dual, to within 3%, in either precision. */
#define ROUGH_LOSS(dual, logit)                                                                    \
    ((logit) > 0 ? (logit) + (1 - (dual)) * (1 + 0.72F * (1 - (dual)))                             \
                 : (dual) * (1 + 0.72F * (dual)))

/* For the other losses. The curvature is 0 for a dual that stays pressed against its box. */
static inline row_step quadratic_row_step(const loss_shape *shape, double dual, double margin,
                                          double response) {
    double loss = quadratic_loss(shape, margin);
    double gap = quadratic_gap(shape, dual, margin);
    double next = quadratic_dual_step(shape, dual, margin, response);
    /* A small dual meets the end of its box after a small change, so it is no stiffer than a
     * logistic row of that dual. */
    double curvature = clamped((next > dual ? next : dual) - shape->least_dual, 0, 2);
    double settled_loss = next == shape->most_dual ? loss : shape->softness * next * next / 2;
    /* As a number, so that a loop over a bundle's strands has no branch. */
    double slack =
        fabs(next - dual) + clamped(shape->most_dual - next, 0, next - shape->least_dual);
    return (row_step){next, gap, settled_loss, slack > 0 ? curvature : 0};
}

/* The logit to start a dual from. */
static inline float first_logit(loss_kind loss, double dual) {
    double logit = dual > 0 && loss == LOSS_LOGISTIC ? log(dual / (1 - dual)) : -INFINITY;
    return (float)clamped(logit, -40, 40);
}

#endif
