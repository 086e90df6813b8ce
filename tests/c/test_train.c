#include "base/random.h"
#include "io/model.h"
#include "toy_fit.h"

#include <criterion/criterion.h>
#include <math.h>

static passel_options tight(double c, bool intercept) {
    return (passel_options){.c = c, .intercept = intercept, .tolerance = 1e-8};
}

Test(train, the_default_reaches_1e8_for_every_c) {
    for (int seed = 0; seed < 42; seed++)
        toy_check_converges((toy_recipe){seed, 2 + 9 * seed, 1 + seed, 0.3, .ones = seed % 3 == 0},
                            1 + seed % 4, tight(pow(10, seed % 7 - 3), seed % 2));
}

Test(train, the_dual_rule_does_alone_on_any_replicas) {
    const int shapes[][2] = {{1, 1}, {2, 2}, {2, 1}, {5, 5}, {6, 2}, {16, 16}};
    for (int seed = 0; seed < 36; seed++) {
        passel_options options = tight(pow(10, seed % 5 - 3), seed / 6 % 2);
        options.rule = "dual";
        options.replicas = shapes[seed % 6][1];
        options.schedule = (const char *[]){"serial", "lock-free", "hot-cold"}[seed / 12];
        toy_check_converges((toy_recipe){seed, 600, 30, 0.2, .ones = seed % 7 == 0},
                            shapes[seed % 6][0], options);
    }
}

Test(train, huge_columns_finish_from_either_rule) {
    const double sizes[] = {5e4, 1.7e9, 1.7e12, 1.7e18};
    for (int seed = 0; seed < 48; seed++) {
        passel_options options = tight(pow(1000, seed % 3 - 1), seed / 12 % 2);
        options.replicas = seed < 24 ? 0 : 2; /* asking for replicas starts on the dual rule */
        toy_check_converges((toy_recipe){seed, 300, 10, 0.4, .big_column = sizes[seed % 4]}, 2,
                            options);
    }
}

Test(train, one_huge_value_does_not_end_the_run_early) {
    /* The outlier's loss vanishes, which leaves 10 log(1 + exp(-w)) + w^2 / 2. */
    double weight = 0;
    for (int step = 0; step < 200; step++)
        weight += 0.2 * (10 / (1 + exp(weight)) - weight);
    const float outliers[] = {1.7e9F, 1e20F, 3e38F};
    for (size_t k = 0; k < COUNT_OF(outliers); k++) {
        const float values[11] = {outliers[k], -1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        const double labels[11] = {1, -1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
        toy made = toy_from_dense(11, 1, values, labels);
        passel_options options = tight(1, false);
        passel_report report;
        passel_model *model = toy_fit(&made, 2, &options, &report);
        cr_assert_eq(report.outcome, PASSEL_CONVERGED, "outlier %g", outliers[k]);
        cr_assert_float_eq(model->weights[0], weight, 1e-3);
        passel_model_free(model);
        toy_free(&made);
    }
}

static void require_descent(const passel_progress *progress, void *context) {
    double *last = context;
    cr_assert_leq(progress->objective, *last * (1 + 1e-9), "epoch %d", (int)progress->epoch);
    *last = progress->objective;
}

/* Few rows with huge values are separable, and end far along the loss's exponential tail. */
Test(train, newton_only_descends_and_finishes_on_separable_data) {
    for (int seed = 0; seed < 150; seed++) {
        int rows = 2 + seed % 13, features = 1 + seed % 5;
        random_stream stream = random_open(seed, 0);
        float values[14 * 5];
        double labels[14], last = INFINITY;
        for (int k = 0; k < rows * features; k++) {
            double kinds[] = {1.7e9 + 3e7 * random_unit(&stream),
                              1e5 * (random_unit(&stream) - 0.5), exp(20 * random_unit(&stream)),
                              1.7e12, random_unit(&stream)};
            values[k] = (float)kinds[(seed / 5 + k % features) % 5];
            labels[k / features] = k / features % 2;
        }
        toy made = toy_from_dense(rows, features, values, labels);
        passel_options options = tight(pow(1000, seed % 3 - 1), seed % 4);
        options.prove_every_epoch = true;
        options.on_progress = require_descent;
        options.progress_context = &last;
        passel_report report;
        passel_model_free(toy_fit(&made, 1, &options, &report));
        cr_assert_eq(report.outcome, PASSEL_CONVERGED, "seed %d: gap %g", seed, report.gap);
        toy_free(&made);
    }
}

Test(train, fill_values_in_a_few_cells_do_not_stall_it) {
    toy made = toy_make((toy_recipe){3, 300, 8, 1});
    for (int i = 0; i < 6; i++)
        ((float *)made.data.rows.value)[made.data.rows.start[i] + i] = 9.97e36F;
    passel_options options = passel_default_options();
    passel_report report;
    passel_model_free(toy_fit(&made, 2, &options, &report));
    cr_assert_eq(report.outcome, PASSEL_CONVERGED);
    toy_free(&made);
}

Test(train, a_model_is_never_worse_than_none) {
    toy made = toy_make((toy_recipe){3, 300, 8, 0.5, .big_column = 1e6});
    passel_options options = {.c = 1000, .tolerance = 1e-8, .rule = "dual", .max_epochs = 3};
    passel_report report;
    toy_check_fit(&made, 2, &options, &report);
    cr_assert_leq(report.objective, 1000 * 300 * log(2) * (1 + 1e-12));
    toy_free(&made);
}

Test(train, without_features_the_intercept_is_the_log_odds) {
    const double labels[] = {1, 1, 1, 0};
    toy made = toy_from_dense(4, 0, NULL, labels);
    const char *rules[] = {"dual", "newton"};
    for (int variant = 0; variant < 4; variant++) {
        passel_options options = tight(1, variant % 2);
        options.rule = rules[variant / 2];
        passel_report report;
        passel_model *model = toy_fit(&made, 2, &options, &report);
        cr_assert_eq(report.outcome, PASSEL_CONVERGED, "variant %d", variant);
        cr_assert_float_eq(model->weights[0], options.intercept ? log(3) : 0, 1e-3);
        passel_model_free(model);
    }
    toy_free(&made);
}

Test(train, more_classes_are_one_against_the_rest) {
    passel_options options = tight(1, true);
    toy_check_converges((toy_recipe){1, 400, 12, 0.4, .classes = 4}, 2, options);
    options.rule = "dual";
    toy_check_converges((toy_recipe){2, 400, 12, 0.4, .classes = 5}, 3, options);
}

Test(train, a_run_cut_short_still_has_a_true_gap) {
    toy made = toy_make((toy_recipe){4, 500, 25, 0.3, .classes = 3});
    for (int variant = 0; variant < 6; variant++) {
        passel_options options = tight(10, true);
        options.rule = variant % 2 ? "dual" : "newton";
        options.max_epochs = variant / 2;
        options.max_seconds = options.max_epochs ? 0 : 1e-9;
        passel_report report;
        cr_assert_gt(toy_check_fit(&made, 2, &options, &report), 1e-8);
        cr_assert_eq(report.outcome, PASSEL_LIMIT_REACHED);
        cr_assert_eq(report.epochs, 3 * max_of(1, options.max_epochs));
    }
    toy_free(&made);
}

Test(train, a_tolerance_beyond_float64_stalls_at_the_optimum) {
    toy made = toy_make((toy_recipe){6, 300, 15, 0.3});
    for (int replicas = 0; replicas < 2; replicas++) {
        passel_options options = {
            .c = 1, .intercept = true, .tolerance = 1e-30, .replicas = replicas};
        passel_report report;
        toy_check_fit(&made, 1, &options, &report);
        cr_assert_eq(report.outcome, PASSEL_STALLED);
        cr_assert_lt(report.gap, 1e-12);
    }
    toy_free(&made);
}
