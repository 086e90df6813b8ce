/* The losses beyond the logistic, under every rule. */
#include "base/random.h"
#include "io/model.h"
#include "solvers/certificate.h"
#include "toy_fit.h"

#include <criterion/criterion.h>

Test(losses, reach_the_reference_optimum) {
    for (loss_kind loss = LOSS_HINGE; loss < LOSS_COUNT; loss++)
        for (int seed = 0; seed < 18; seed++) {
            double c = pow(10, seed % 6 - 3);
            passel_options options = toy_options(loss, 0, c, seed % 5 < 3), newton = options;
            newton.rule = "newton";
            toy_check_converges(toy_recipe_for(loss, seed), 1 + seed % 3, newton);
            options.replicas = 1 + seed % 3;
            toy_check_converges(toy_recipe_for(loss, seed), 3, options);
        }
}

Test(losses, the_dual_and_sgd_rules_get_there_alone) {
    for (loss_kind loss = LOSS_HINGE; loss < LOSS_COUNT; loss++)
        for (int seed = 4; seed < 10; seed++) {
            passel_options options = toy_options(loss, 0, 0.1, seed % 2);
            options.rule = seed < 7 ? "dual" : "sgd";
            options.tolerance = seed < 7 ? 1e-4 : 1e-2;
            toy_check_converges(toy_recipe_for(loss, seed), 2, options);
        }
}

/* Such rows have their gaps filled, unless a Cyclades batch shares the view. */
Test(losses, the_dual_rule_reaches_the_optimum_on_half_dense_rows) {
    const char *schedules[] = {"serial", "cyclades"};
    for (int seed = 0; seed < 4 * LOSS_COUNT; seed++) {
        loss_kind loss = seed / 4;
        toy_recipe recipe = toy_recipe_for(loss, 22 + seed % 4);
        recipe.features = 24 + seed % 7;
        double row_weights[TOY_MOST_WEIGHTS];
        toy_draw_weights(seed, row_weights);
        passel_options options = toy_options(loss, 0, 0.1, seed % 3 > 0);
        options.rule = "dual";
        options.schedule = schedules[seed % 4 == 3];
        options.row_weights = seed % 2 ? row_weights : NULL;
        options.tolerance = 1e-5;
        toy_check_converges(recipe, 1 + seed % 4, options);
    }
}

Test(losses, train_beside_a_column_of_timestamps) {
    for (loss_kind loss = LOSS_HINGE; loss < LOSS_COUNT; loss++)
        for (int seed = 1; seed < 4; seed++) {
            toy_recipe recipe = toy_recipe_for(loss, seed);
            recipe.big_column = 1.7e9;
            passel_options options = toy_options(loss, 0, 1, seed % 2);
            options.tolerance = 1e-4;
            toy_check_converges(recipe, 2, options);
        }
}

Test(losses, the_certificate_bounds_the_distance_from_any_point) {
    for (int seed = 0; seed < 24; seed++) {
        loss_kind loss = seed % LOSS_COUNT;
        toy made = toy_make(toy_recipe_for(loss, seed));
        random_stream stream = random_open(seed, 2);
        double row_weights[TOY_MOST_WEIGHTS], best[TOY_MAX_FEATURES + 1];
        toy_draw_weights(seed, row_weights);
        toy_goal goal = {pow(10, seed % 5 - 2), seed % 3 > 0, 1, loss, row_weights};
        long double optimum = toy_optimum(&made, goal, best);
        toy_bench bench;
        toy_bench_open(&bench, &made, goal, NULL, 2);
        problem *task = &bench.task;
        for (int decade = 0; decade < 10; decade++) {
            double noise = pow(10, -decade);
            sweep_run(&bench.sweep, (sweep_job){.vector = best, .product = task->product});
            for (int64_t i = 0; i < task->rows->count; i++) {
                task->dual[i] = row_loss_at(&task->losses, i, task->product[i]).dual;
                task->dual_shift[i] = decade % 2 * noise * (2 * random_unit(&stream) - 1);
            }
            for (int64_t j = 0; j <= task->rows->column_count; j++)
                bench.weights[j] = best[j] * (1 + noise * sin((double)(seed + j)));
            certificate proof;
            passel_error error;
            cr_assert(!certify(&bench.sweep, &proof, &error));
            long double objective = toy_objective(&made, goal, bench.weights);
            cr_assert(fabsl(proof.objective / objective - 1) < 1e-12, "seed %d", seed);
            cr_assert(proof.excess >= objective - optimum, "seed %d, decade %d", seed, decade);
        }
        toy_bench_close(&bench);
        toy_free(&made);
    }
}

/* One feature: w = 2 C sum(x y) / (1 + 2 C sum(x^2)), at any scale of the labels. */
Test(losses, ridge_matches_its_closed_form) {
    for (int decade = -30; decade <= 30; decade += 15) {
        double unit = pow(10, decade);
        toy made = toy_from_dense(3, 1, (float[]){1, 2, -3}, (double[]){unit, 5 * unit, -unit / 2});
        passel_options options = toy_options(LOSS_SQUARED, 0, 0.5, false);
        passel_report report;
        passel_model *model = toy_fit(&made, 2, &options, &report);
        cr_assert(report.outcome == PASSEL_CONVERGED && report.classes == 0);
        cr_assert_float_eq(model->weights[0] / unit, 12.5 / 15, 1e-6);
        passel_model_free(model);
        toy_free(&made);
    }
}

Test(losses, equal_labels_are_fitted_exactly) {
    toy made = toy_from_dense(3, 1, (float[]){1, 2, -3}, (double[]){0.1, 0.1, 0.1});
    passel_options options = toy_options(LOSS_SQUARED, 0, 1, true);
    passel_report report;
    passel_model *model = toy_fit(&made, 2, &options, &report);
    cr_assert(report.outcome == PASSEL_CONVERGED && report.gap == 0 && report.objective == 0);
    cr_assert(model->weights[0] == 0 && model->weights[1] == 0.1);
    passel_model_free(model);
    toy_free(&made);
}

/* Rows at 3 and 1: the widest margin has w = 1 and b = -2. */
Test(losses, the_hinge_finds_the_widest_margin) {
    toy made = toy_from_dense(3, 1, (float[]){3, 1, 7}, (double[]){1, -1, 1});
    passel_options options = toy_options(LOSS_HINGE, 0, 100, true);
    passel_report report;
    passel_model *model = toy_fit(&made, 1, &options, &report);
    cr_assert_float_eq(model->weights[0], 1, 1e-5);
    cr_assert_float_eq(model->weights[1], -2, 1e-5);
    passel_model_free(model);
    toy_free(&made);
}
