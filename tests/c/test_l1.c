/* Penalties with an L1 part, under the proximal rule. */
#include "base/random.h"
#include "io/model.h"
#include "solvers/certificate.h"
#include "toy_fit.h"

#include <criterion/criterion.h>

static const double RATIOS[] = {1, 0.5, 1, 0.999999, 1e-3};

Test(l1, reaches_the_reference_optimum) {
    for (int seed = 0; seed < 80; seed++) {
        loss_kind loss = seed % LOSS_COUNT;
        double row_weights[TOY_MOST_WEIGHTS];
        toy_draw_weights(seed, row_weights);
        passel_options options =
            toy_options(loss, RATIOS[seed % 5], pow(10, seed / 4 % 7 - 2), seed % 3 > 0);
        options.row_weights = seed % 9 < 4 ? row_weights : NULL;
        toy_check_converges(toy_recipe_for(loss, seed), 1 + seed % 3, options);
    }
}

Test(l1, trains_beside_a_column_of_timestamps) {
    for (int seed = 1; seed <= 16; seed++) {
        loss_kind loss = seed % LOSS_COUNT;
        toy_recipe recipe = toy_recipe_for(loss, seed);
        recipe.ones = false;
        recipe.big_column = 1.7e9;
        passel_options options = toy_options(loss, RATIOS[seed % 5], 1, seed % 3 > 0);
        options.tolerance = 1e-4;
        toy_check_converges(recipe, 2, options);
    }
}

/* With orthogonal columns, w = soft(2 C x.y, r) / (2 C x.x + 1 - r). */
Test(l1, orthogonal_columns_are_soft_thresholded) {
    const float values[] = {2, 0, 0, 0, 1, 0, 0, 0, 3, 0, 1, 0};
    toy made = toy_from_dense(4, 3, values, (double[]){3, 0.3, -2, -0.1});
    for (int quarters = 1; quarters <= 4; quarters++) {
        double ratio = quarters / 4.0;
        passel_options options = toy_options(LOSS_SQUARED, ratio, 0.5, false);
        options.tolerance = 1e-12;
        passel_report report;
        passel_model *model = toy_fit(&made, 2, &options, &report);
        cr_assert_float_eq(model->weights[0], (6 - ratio) / (5 - ratio), 1e-6);
        cr_assert(model->weights[1] == 0);
        cr_assert_float_eq(model->weights[2], (ratio - 6) / (10 - ratio), 1e-6);
        passel_model_free(model);
    }
    toy_free(&made);
}

/* Too large for the reference, and wide enough for the working set to be a part of the features. */
static toy make_wide(loss_kind loss, int seed) {
    return toy_make((toy_recipe){seed, 300, 2600, 0.01, .ones = seed % 2,
                                 .classes = loss == LOSS_SQUARED ? 7 : 0});
}

/* C times the sum of the rows by their slopes, for the logistic or the squared loss. */
static void find_pulls(const toy *made, const passel_model *model, double *pulls) {
    const sparse_rows *rows = &made->data.rows;
    for (int64_t i = 0; i < rows->count; i++) {
        sparse_row row = row_at(rows, i);
        double product = model->weights[rows->column_count], label = made->data.label[i];
        for (int64_t k = 0; k < row.length; k++)
            product += row_value(&row, k) * model->weights[row.column[k]];
        double slope = model->loss == LOSS_SQUARED ? 2 * (label - product)
                                                   : label / (1 + exp(label * product));
        for (int64_t k = 0; k < row.length; k++)
            pulls[row.column[k]] += model->c * slope * row_value(&row, k);
    }
}

Test(l1, wide_fits_meet_the_optimality_conditions_with_exact_zeros) {
    for (int seed = 0; seed < 6; seed++) {
        loss_kind loss = seed < 4 ? LOSS_LOGISTIC : LOSS_SQUARED;
        toy made = make_wide(loss, seed);
        double ratio = seed % 3 == 1 ? 0.3 : 1, pulls[2600] = {0};
        passel_options options = toy_options(loss, ratio, seed < 4 ? 3 : 0.3, seed % 4 < 2);
        options.tolerance = 1e-11;
        passel_report report;
        passel_model *model = toy_fit(&made, 1 + seed % 3, &options, &report);
        cr_assert(report.outcome == PASSEL_CONVERGED, "seed %d", seed);
        find_pulls(&made, model, pulls);
        int zeros = 0;
        for (int j = 0; j < 2600; j++) {
            double weight = model->weights[j], left = pulls[j] - (1 - ratio) * weight;
            double miss = weight == 0 ? fabs(left) - ratio : fabs(left - copysign(ratio, weight));
            cr_assert(miss < 1e-3, "seed %d, feature %d", seed, j);
            zeros += weight == 0;
        }
        cr_assert(zeros > 100 && zeros < 2550, "seed %d: %d zeros", seed, zeros);
        passel_model_free(model);
        toy_free(&made);
    }
}

Test(l1, a_large_c_is_reached_with_more_features_than_rows) {
    for (loss_kind loss = 0; loss < LOSS_COUNT; loss++) {
        toy made =
            toy_make((toy_recipe){loss, 40, 300, 0.5, .classes = loss == LOSS_SQUARED ? 7 : 0});
        passel_options options = toy_options(loss, 1, 1000, loss % 2);
        options.tolerance = 1e-4;
        passel_report report;
        passel_model_free(toy_fit(&made, 1, &options, &report));
        cr_assert(report.outcome == PASSEL_CONVERGED, "%s", options.loss);
        toy_free(&made);
    }
}

Test(l1, a_warm_start_saves_passes_and_a_short_run_keeps_a_true_gap) {
    toy made = make_wide(LOSS_LOGISTIC, 2);
    passel_options options = toy_options(LOSS_LOGISTIC, 1, 4, true);
    passel_report cold, warm, cut;
    passel_model *model = toy_fit(&made, 2, &options, &cold);
    options.max_epochs = 2;
    passel_model_free(toy_fit(&made, 2, &options, &cut));
    cr_assert(cut.outcome == PASSEL_LIMIT_REACHED && cut.objective > cold.objective);
    cr_assert(cut.gap >= 1 - cold.objective / cut.objective);
    options.max_epochs = 0;
    options.initial = model;
    passel_model_free(toy_fit(&made, 2, &options, &warm));
    cr_assert(warm.outcome == PASSEL_CONVERGED && warm.passes < cold.passes);
    passel_model_free(model);
    toy_free(&made);
}

static void place_near(toy_bench *bench, const double *best, double noise, int seed) {
    problem *task = &bench->task;
    random_stream stream = random_open(seed, 2);
    sweep_run(&bench->sweep, (sweep_job){.vector = best, .product = task->product});
    for (int64_t i = 0; i < task->rows->count; i++) {
        task->dual[i] = row_loss_at(&task->losses, i, task->product[i]).dual;
        task->dual_shift[i] = noise * (2 * random_unit(&stream) - 1);
    }
    for (int64_t j = 0; j <= task->rows->column_count; j++)
        bench->weights[j] = best[j] * (1 + noise * sin((double)(seed + j)));
}

Test(l1, the_certificate_bounds_the_distance_from_any_point) {
    for (int seed = 0; seed < 40; seed++) {
        loss_kind loss = seed % LOSS_COUNT;
        toy made = toy_make(toy_recipe_for(loss, seed));
        double row_weights[TOY_MOST_WEIGHTS], best[TOY_MAX_FEATURES + 1];
        toy_draw_weights(seed, row_weights);
        toy_goal goal = {pow(10, seed / 4 % 3 - 1), seed % 3 > 0, 1, loss, row_weights,
                         RATIOS[seed % 5]};
        long double optimum = toy_optimum(&made, goal, best);
        toy_bench bench;
        toy_bench_open(&bench, &made, goal, NULL, 2);
        certificate proof;
        for (int decade = 0; decade < 10; decade++) {
            place_near(&bench, best, pow(10, -decade), seed);
            passel_error error;
            cr_assert(!certify(&bench.sweep, &proof, &error));
            long double objective = toy_objective(&made, goal, bench.weights);
            cr_assert(fabsl(proof.objective / objective - 1) < 1e-12, "seed %d", seed);
            cr_assert(proof.excess >= objective - optimum, "seed %d, decade %d", seed, decade);
        }
        /* The hinge's slopes do not tell its duals. */
        cr_assert(loss == LOSS_HINGE || certificate_gap(proof) < 1e-5, "seed %d", seed);
        toy_bench_close(&bench);
        toy_free(&made);
    }
}
