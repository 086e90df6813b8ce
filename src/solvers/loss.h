/* Any loss of base/losses.h at a margin, and each row's own loss with its sign, target and weight.
 */
#ifndef PASSEL_SOLVERS_LOSS_H
#define PASSEL_SOLVERS_LOSS_H

#include "base/losses.h"
#include "solvers/logistic.h"

#include <stdbool.h>
#include <stdint.h>

static inline double clamped(double value, double least, double most) {
    double floored = value > least ? value : least;
    return floored < most ? floored : most;
}

/* For the losses but the logistic: how a free dual that is tied to its place with `stiffness`
 * answers its margin. */
static inline double quadratic_response(const loss_shape *shape, double stiffness) {
    return -1 / (shape->softness + stiffness + 1e-300);
}

/* A step of dual coordinate ascent, solved exactly. */
static inline double quadratic_dual_step(const loss_shape *shape, double dual, double margin,
                                         double response) {
    return clamped(dual + (margin + shape->softness * dual) * response, shape->least_dual,
                   shape->most_dual);
}

static inline double quadratic_dual(const loss_shape *shape, double margin) {
    return quadratic_dual_step(shape, 0, margin, quadratic_response(shape, 0));
}

static inline double quadratic_loss(const loss_shape *shape, double margin) {
    double dual = quadratic_dual(shape, margin);
    return -dual * (margin + shape->softness * dual / 2);
}

static inline double quadratic_gap(const loss_shape *shape, double dual, double margin) {
    return quadratic_loss(shape, margin) + dual * (margin + shape->softness * dual / 2);
}

static inline bool dual_is_free(const loss_shape *shape, double dual) {
    return dual > shape->least_dual && dual < shape->most_dual;
}

/* The hinge has no curvature to tell. */
static inline loss_point loss_at(const loss_shape *shape, double margin) {
    if (shape->kind == LOSS_LOGISTIC)
        return logistic_at(margin);
    double dual = quadratic_dual(shape, margin), softness = shape->softness;
    return (loss_point){.dual = dual,
                        .curvature = softness > 0 && dual_is_free(shape, dual) ? 1 / softness : 0,
                        .plain = quadratic_loss(shape, margin),
                        .weight = 1};
}

/* What a dual adds to the dual objective: loss >= entropy - dual * margin, for any margin. */
static inline double loss_entropy(const loss_shape *shape, double dual) {
    return shape->kind == LOSS_LOGISTIC ? logistic_entropy(dual)
                                        : -shape->softness * dual * dual / 2;
}

static inline double loss_value(loss_point at) {
    return at.weight * (at.plain + log1p(at.odds));
}

/* Sums losses with one logarithm for each run of rows that weigh the same. Starts as {0}. */
typedef struct {
    double sum;
    double excess, weight; /* the product of the pending 1 + odds, less 1, and those rows' weight */
} loss_sum;

static inline double loss_total(loss_sum losses) {
    return losses.sum + losses.weight * log1p(losses.excess);
}

static inline void loss_add(loss_sum *losses, loss_point at) {
    if (at.odds > 0 && (losses->excess > 1e100 || at.weight != losses->weight))
        *losses = (loss_sum){loss_total(*losses), 0, at.weight};
    losses->sum += at.weight * at.plain;
    losses->excess += at.odds + at.odds * losses->excess;
}

typedef struct {
    loss_shape shape;
    const int8_t *sign;
    const double *weight; /* NULL when all are 1. A row of weight 0 is as good as absent */
    const double *target; /* NULL when all are the shape's */
} row_losses;

static inline double row_weight(const row_losses *losses, int64_t i) {
    return losses->weight ? losses->weight[i] : 1;
}

static inline double row_target(const row_losses *losses, int64_t i) {
    return losses->target ? losses->target[i] : losses->shape.target;
}

static inline double row_margin(const row_losses *losses, int64_t i, double product) {
    return losses->sign[i] * product - row_target(losses, i);
}

/* From a dual as the problem holds it, with the row's sign and weight, to one in the shape's box.
 */
static inline double row_plain_dual(const row_losses *losses, int64_t i, double held) {
    double dual = losses->sign[i] * held;
    return clamped(losses->weight ? dual / losses->weight[i] : dual, losses->shape.least_dual,
                   losses->shape.most_dual);
}

/* The row's loss at `product`, w.x + b. Its dual and curvature are by the product: they include the
 * row's sign and weight. */
static inline loss_point row_loss_at(const row_losses *losses, int64_t i, double product) {
    double weight = row_weight(losses, i);
    if (weight == 0)
        return (loss_point){0};
    loss_point at = loss_at(&losses->shape, row_margin(losses, i, product));
    return (loss_point){losses->sign[i] * weight * at.dual, weight * at.curvature, at.plain,
                        at.odds, weight};
}

/* The row's part of the duality gap, over C. */
static inline double row_gap(const row_losses *losses, int64_t i, double product, double held) {
    double margin = row_margin(losses, i, product), dual = row_plain_dual(losses, i, held);
    return row_weight(losses, i) * (loss_value(loss_at(&losses->shape, margin)) + dual * margin -
                                    loss_entropy(&losses->shape, dual));
}

#endif
