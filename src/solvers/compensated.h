/* Sums held as a float64 and the error of its rounding. Each addition is off by less than
 * DBL_EPSILON^2 of the magnitudes involved. */
#ifndef PASSEL_SOLVERS_COMPENSATED_H
#define PASSEL_SOLVERS_COMPENSATED_H

#include <math.h>

typedef struct {
    double sum, error;
} compensated;

/* Knuth's two-sum: the result's parts add up to a + b exactly. */
static inline compensated exact_sum(double a, double b) {
    double sum = a + b, from_b = sum - a;
    return (compensated){sum, (a - (sum - from_b)) + (b - from_b)};
}

static inline compensated exact_product(double a, double b) {
    double product = a * b;
    return (compensated){product, fma(a, b, -product)};
}

static inline compensated compensated_add(compensated a, compensated b) {
    compensated high = exact_sum(a.sum, b.sum);
    return exact_sum(high.sum, high.error + (a.error + b.error));
}

#endif
