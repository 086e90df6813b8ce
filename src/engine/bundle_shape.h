/* Whether classes should share their passes over the rows, and how to lay them out. */
#ifndef PASSEL_ENGINE_BUNDLE_SHAPE_H
#define PASSEL_ENGINE_BUNDLE_SHAPE_H

#include "engine/forecast.h"

typedef struct {
    const bundle_kernels *kernels; /* NULL for one class at a time */
    int classes;                   /* the most in a wave */
    int bundles, replicas;         /* in a wave */
    double break_even;   /* a wave's epoch costs as much as this many full ones of a lone class */
    double epoch_budget; /* after these, Newton's method on each class is the better bet */
} bundle_shape;

/* The quickest shape that memory allows, given the forecast for one class by itself. */
bundle_shape bundle_shape_choose(const problem *task, row_scale scale, const rule_forecast *alone,
                                 int64_t classes);

#endif
