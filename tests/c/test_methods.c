/* The SGD methods, and the schedules and exchanges that they share with the dual rule. */
#include "io/model.h"
#include "toy_fit.h"

#include <criterion/criterion.h>
#include <math.h>

static const char *const METHODS[] = {"sgd",          "hogwild",     "cyclades",
                                      "cyclades-hot", "hogwild++",   "cyclades++",
                                      "lms",          "round-robin", "mini-batch"};
static const char *const SCHEDULES[] = {"serial",       "lock-free",   "cyclades",
                                        "cyclades-hot", "round-robin", "mini-batch"};

static passel_options asking(const char *method, double tolerance) {
    return (passel_options){.c = 1, .intercept = true, .tolerance = tolerance, .method = method};
}

Test(methods, each_finds_its_own_step_at_any_c) {
    for (int seed = 0; seed < 36; seed++) {
        passel_options options = asking(METHODS[seed % 9], 1e-2);
        options.c = (const double[]){1e-5, 1e-3, 0.03, 1}[seed / 9];
        options.intercept = seed % 4;
        toy_check_converges((toy_recipe){seed, 200, 30, 0.1, .ones = seed % 5 == 0}, 4, options);
    }
}

Test(methods, every_sound_combination_converges) {
    const char *const exchanges[] = {"all-reduce", "sampled", "token"};
    for (int variant = 0; variant < 36; variant++) {
        bool sgd = variant / 18;
        passel_options options = asking(NULL, sgd ? 1e-2 : 1e-7);
        options.rule = sgd ? "sgd" : "dual";
        options.schedule = SCHEDULES[variant % 6];
        options.exchange = exchanges[variant / 6 % 3];
        options.replicas = 2 + variant % 2;
        if (sgd || (variant % 6 != 5 && variant / 6 != 2))
            toy_check_converges((toy_recipe){variant, 200, 30, 0.1}, 5, options);
    }
}

Test(methods, cyclades_is_serial_sgd_to_the_bit) {
    for (int seed = 0; seed < 12; seed++) {
        toy made = toy_make((toy_recipe){seed, 500 + 400 * (seed % 3), 48, 0.02});
        passel_options options = asking("sgd", 1e-30);
        options.intercept = seed % 4 == 3;
        options.max_epochs = 3;
        options.seed = seed;
        passel_report report;
        passel_model *serial = toy_fit(&made, 1, &options, &report);
        options.method = "cyclades";
        options.batch_rows = 20 + seed;
        passel_model *batched = toy_fit(&made, 2 + seed % 5, &options, &report);
        cr_assert_arr_eq(serial->weights, batched->weights, 49 * sizeof(double), "seed %d", seed);
        cr_assert_neq(serial->weights[0], 0);
        if (options.intercept)
            cr_assert_eq(report.batches.largest_component, options.batch_rows);
        else
            cr_assert_lt(report.batches.mean_largest_component, options.batch_rows / 2.0);
        passel_model_free(serial);
        passel_model_free(batched);
        toy_free(&made);
    }
}

Test(methods, leaving_out_hot_features_splits_the_batches) {
    toy made = toy_make((toy_recipe){3, 600, 48, 0.02, .big_column = 1});
    passel_options options = asking("cyclades", 1e-2);
    options.intercept = false;
    options.batch_rows = 30;
    passel_report report;
    toy_check_fit(&made, 3, &options, &report);
    cr_assert(report.batches.mean_component == 30 && report.batches.hot_features == 0);
    options.method = "cyclades-hot";
    toy_check_fit(&made, 3, &options, &report);
    cr_assert_eq(report.outcome, PASSEL_CONVERGED);
    cr_assert(report.batches.mean_largest_component < 15 && report.batches.hot_features > 0);
    toy_free(&made);
}

/* With sorted labels each agent alone would send its intercept off to infinity. */
Test(methods, the_intercept_mixes_between_unlike_shards) {
    enum { ROWS = 400 };
    double labels[ROWS];
    for (int i = 0; i < ROWS; i++)
        labels[i] = i < ROWS / 4;
    toy made = toy_from_dense(ROWS, 0, NULL, labels);
    const char *const methods[] = {"lms", "hogwild++"};
    for (int k = 0; k < 2; k++) {
        passel_options options = asking(methods[k], 1e-30);
        options.max_epochs = 300;
        options.replicas = 4;
        passel_report report;
        passel_model *model = toy_fit(&made, 4, &options, &report);
        cr_assert_float_eq(model->weights[0], -log(3), 0.05, "%s", methods[k]);
        passel_model_free(model);
    }
    toy_free(&made);
}

Test(methods, a_wild_step_or_column_leaves_a_finite_model_and_a_true_gap) {
    const double steps[] = {0, 1e-30, 1e3, 1e20}, columns[] = {0, 1.7e9, 1e18};
    for (int seed = 0; seed < 36; seed++) {
        toy made = toy_make((toy_recipe){seed, 60, 8, 0.4, .big_column = columns[seed / 12]});
        passel_options options = asking(METHODS[seed % 9], 1e-9);
        options.step = steps[seed % 4];
        options.max_epochs = 5;
        passel_report report;
        toy_check_fit(&made, 3, &options, &report);
        cr_assert_leq(report.objective, 60 * M_LN2, "seed %d", seed);
        toy_free(&made);
    }
}

static void note_least_objective(const passel_progress *progress, void *context) {
    double *least = context;
    *least = fmin(*least, progress->objective);
}

Test(methods, a_tolerance_out_of_reach_ends_with_the_best_model) {
    toy made = toy_make((toy_recipe){5, 200, 20, 0.3});
    passel_options options = asking("sgd", 1e-14);
    double least = INFINITY;
    options.on_progress = note_least_objective;
    options.progress_context = &least;
    passel_report report;
    double error = toy_check_fit(&made, 1, &options, &report);
    cr_assert_eq(report.outcome, PASSEL_STALLED);
    cr_assert(report.epochs <= 256 && report.objective == least);
    cr_assert(error < 1e-3 && report.gap < 1e-2, "error %g, gap %g", error, report.gap);
    toy_free(&made);
}
