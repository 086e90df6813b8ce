#include "base/random.h"
#include "solvers/loss.h"

#include <criterion/criterion.h>

Test(logistic, matches_closed_forms) {
    loss_point even = logistic_at(0), three_to_one = logistic_at(log(3));
    cr_assert_float_eq(loss_value(even), log(2), 1e-15);
    cr_assert_float_eq(even.curvature, 0.25, 1e-15);
    cr_assert_float_eq(loss_value(three_to_one), log(4.0 / 3), 1e-15);
    cr_assert_float_eq(three_to_one.dual, 0.25, 1e-15);
    cr_assert_float_eq(loss_value(logistic_at(-1e300)), 1e300, 1e285);
    cr_assert_float_eq(loss_value(logistic_at(50)) / exp(-50), 1, 1e-14);
}

Test(logistic, a_running_product_sums_the_losses) {
    loss_sum losses = {0}, tiny = {0};
    for (int row = 0; row < 5000; row++) {
        loss_add(&losses, logistic_at(row % 2 ? log(3) : -log(3)));
        loss_add(&tiny, logistic_at(50));
    }
    cr_assert_float_eq(loss_total(losses) / (2500 * log(16.0 / 3)), 1, 1e-13);
    cr_assert_float_eq(loss_total(tiny) / (5000 * exp(-50)), 1, 1e-12);
}

/* What a dual step maximises. */
static long double gain(double from, double to, double margin, double stiffness) {
    long double change = (long double)to - from;
    return logistic_entropy(to) - logistic_entropy(from) - margin * change -
           stiffness * change * change / 2;
}

static double best_dual(double from, double margin, double stiffness) {
    double low = -800, high = 800;
    for (int halving = 0; halving < 80; halving++) {
        double logit = (low + high) / 2;
        *(logit + margin + stiffness * (sigmoid(logit) - from) > 0 ? &high : &low) = logit;
    }
    return sigmoid(low);
}

Test(logistic, a_dual_step_gets_nearly_all_of_the_gain) {
    random_stream stream = random_open(1, 0);
    for (int trial = 0; trial < 20000; trial++) {
        double logit = 60 * random_unit(&stream) - 40;
        double margin = (2 * random_unit(&stream) - 1) * pow(10, 4 * random_unit(&stream) - 2);
        double stiffness = pow(10, 14 * random_unit(&stream) - 4), from = sigmoid(logit);
        double to = fabs(logit + margin) < NEAR_LOGIT
                        ? from + (logit + margin) * logistic_response(from, stiffness)
                        : logistic_far_step((logistic_dual){from, logit}, margin,
                                            rough_sigmoid(-margin), stiffness)
                              .dual;
        long double best = gain(from, best_dual(from, margin, stiffness), margin, stiffness);
        if (!(gain(from, to, margin, stiffness) >= 0.9 * best - 1e-14))
            cr_assert_fail("logit %g, margin %g, stiffness %g", logit, margin, stiffness);
    }
}
