#include "base/random.h"
#include "solvers/certificate.h"
#include "solvers/logistic.h"
#include "toy.h"

#include <criterion/criterion.h>

/* Certifies the bench's weights by the duals that suit `dual_weights`, blurred by `noise`. */
static certificate certify_by(toy_bench *bench, const double *dual_weights, double noise) {
    problem *task = &bench->task;
    random_stream stream = random_open(3, 0);
    sweep_run(&bench->sweep, (sweep_job){.vector = dual_weights, .product = task->product});
    for (int64_t i = 0; i < task->rows->count; i++) {
        task->dual[i] = task->sign[i] * sigmoid(-task->sign[i] * task->product[i]);
        task->dual_shift[i] = noise * (2 * random_unit(&stream) - 1);
    }
    certificate proof;
    passel_error error;
    cr_assert(!certify(&bench->sweep, &proof, &error));
    return proof;
}

Test(certificate, bounds_the_true_distance_from_any_point) {
    for (int seed = 0; seed < 48; seed++) {
        toy made = toy_make((toy_recipe){seed, 20 + 3 * seed, 9, 0.5, .ones = seed % 5 == 0,
                                         .big_column = seed % 8 > 5 ? 1.7e9 : 0});
        toy_goal goal = {pow(10, seed % 7 - 3), seed % 2, 1};
        double best[TOY_MAX_FEATURES + 1];
        long double optimum = toy_optimum(&made, goal, best);
        toy_bench bench;
        toy_bench_open(&bench, &made, goal, NULL, 1 + seed % 3);
        for (int decade = 0; decade < 12; decade++) {
            double noise = pow(10, -decade);
            for (int j = 0; j <= 9; j++)
                bench.weights[j] = best[j] * (1 + noise * sin(seed + j));
            long double objective = toy_objective(&made, goal, bench.weights);
            /* The optimal duals leave the bound no slack in which a fault could hide. */
            for (int kind = 0; kind < 3; kind++) {
                certificate proof =
                    certify_by(&bench, kind == 2 ? bench.weights : best, kind == 1 ? noise : 0);
                cr_assert(fabsl(proof.objective / objective - 1) < 1e-12, "seed %d", seed);
                cr_assert(proof.excess >= objective - optimum, "seed %d, decade %d", seed, decade);
            }
        }
        toy_bench_close(&bench);
        toy_free(&made);
    }
}

Test(certificate, is_tight_with_the_optimal_duals) {
    for (int intercept = 0; intercept < 2; intercept++) {
        toy made = toy_make((toy_recipe){5, 200, 12, 0.4});
        toy_goal goal = {2, intercept, 1};
        double best[TOY_MAX_FEATURES + 1];
        long double optimum = toy_optimum(&made, goal, best);
        toy_bench bench;
        toy_bench_open(&bench, &made, goal, NULL, 2);
        for (int j = 0; j <= 12; j++)
            bench.weights[j] = 1.01 * best[j];
        long double distance = toy_objective(&made, goal, bench.weights) - optimum;
        cr_assert(certify_by(&bench, best, 0).excess < 1.001 * distance);
        toy_bench_close(&bench);
        toy_free(&made);
    }
}

/* Duals that are optimal without an intercept are infeasible with one, and would prove too much. */
Test(certificate, balances_the_classes_when_there_is_an_intercept) {
    toy made = toy_make((toy_recipe){9, 200, 3, 0.2});
    toy_goal goal = {1, true, 1};
    toy_bench bench;
    toy_bench_open(&bench, &made, goal, NULL, 2);
    long double without = toy_optimum(&made, (toy_goal){1, false, 1}, bench.weights);
    long double distance = without - toy_optimum(&made, goal, NULL);
    cr_assert(distance > 1);
    cr_assert(certify_by(&bench, bench.weights, 0).excess >= distance);
    toy_bench_close(&bench);
    toy_free(&made);
}

/* Here the Newton decrement is 1.8e-9 of the objective, and the true error 0.55 of it. */
Test(certificate, is_not_fooled_by_one_huge_value) {
    const float values[11] = {1.7e9F, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double labels[11] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    toy made = toy_from_dense(11, 1, values, labels);
    toy_bench bench;
    toy_bench_open(&bench, &made, (toy_goal){1, false, 1}, NULL, 1);
    bench.weights[0] = 20 / 1.7e9;
    cr_assert(certificate_gap(certify_by(&bench, bench.weights, 0)) >= 0.548);
    toy_bench_close(&bench);
    toy_free(&made);
}

/* The penalty is nearly all of this objective, and weights of 0 have none. */
Test(certificate, duals_that_are_not_numbers_prove_nothing_under_l1) {
    toy made = toy_make((toy_recipe){9, 50, 3, 0.5});
    toy_bench bench;
    toy_bench_open(&bench, &made, (toy_goal){1e-6, false, 1}, NULL, 1);
    bench.task.l1_ratio = 1;
    bench.weights[0] = 1;
    cr_assert(certificate_gap(certify_by(&bench, (double[4]){NAN, NAN, NAN, NAN}, 0)) > 0.999);
    toy_bench_close(&bench);
    toy_free(&made);
}
