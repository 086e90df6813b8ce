/* The losses, as functions of a row's margin z = sign * (w.x + b) - target. Regression has sign 1
 * and the label as its target. But for the logistic, each is the greatest of
 *     -a z - softness * a^2 / 2
 * over the dual variables a in its box. */
#ifndef PASSEL_BASE_LOSSES_H
#define PASSEL_BASE_LOSSES_H

#include <math.h>
#include <string.h>

/* Model files hold these numbers. */
typedef enum { LOSS_LOGISTIC, LOSS_HINGE, LOSS_SQUARED_HINGE, LOSS_SQUARED, LOSS_COUNT } loss_kind;

typedef struct {
    loss_kind kind;
    const char *name;
    double least_dual, most_dual;
    double softness;
    double target;            /* of a classifier */
    double typical_curvature; /* a guess for the rows that matter, before any has been seen */
} loss_shape;

static const loss_shape LOSSES[LOSS_COUNT] = {
    {LOSS_LOGISTIC, "logistic", 0, 1, 0, 0, 0.1},
    {LOSS_HINGE, "hinge", 0, 1, 0, 1, 1},
    {LOSS_SQUARED_HINGE, "squared-hinge", 0, INFINITY, 0.5, 1, 1},
    {LOSS_SQUARED, "squared", -INFINITY, INFINITY, 0.5, 0, 2},
};

/* The logistic for NULL, and LOSS_COUNT for an unknown name. */
static inline loss_kind loss_named(const char *name) {
    loss_kind kind = LOSS_LOGISTIC;
    while (name && kind < LOSS_COUNT && strcmp(name, LOSSES[kind].name) != 0)
        kind++;
    return kind;
}

#endif
