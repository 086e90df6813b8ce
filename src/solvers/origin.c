#include "solvers/origin.h"

#include "solvers/compensated.h"

/* The terms cancel in all but their last digits. */
static double shifted(const origins *from, const double *weights, double intercept, double sign) {
    compensated sum = exact_sum(intercept, -sign * from->label);
    for (int64_t k = 0; k < from->count; k++)
        sum = compensated_add(sum, exact_product(sign * from->value[k], weights[from->column[k]]));
    return sum.sum;
}

double origins_centred_intercept(const origins *from, const double *weights, int64_t features) {
    return shifted(from, weights, weights[features], 1);
}

double origins_plain_intercept(const origins *from, const double *weights, int64_t features) {
    return shifted(from, weights, weights[features], -1);
}

void origins_round_intercept(const origins *from, double *weights, int64_t features) {
    weights[features] = shifted(from, weights, origins_plain_intercept(from, weights, features), 1);
}
