#include "solvers/working_set.h"
#include "toy.h"

#include <criterion/criterion.h>

enum { ROWS = 2500, FEATURES = 40 };

static void check_sweeps(working_set *set, const toy *made) {
    static double weight[ROWS], product[ROWS];
    double vector[FEATURES + PACKED_GROUP] = {0}, total[FEATURES + PACKED_GROUP] = {0};
    double wide[FEATURES] = {0}, wanted[FEATURES + 1] = {0};
    for (int64_t k = 0; k < set->count; k++)
        vector[k] = wide[set->feature[k]] = sin((double)k);
    vector[set->count] = 0.25;
    for (int i = 0; i < ROWS; i++)
        weight[i] = i % 5;
    working_set_sweep(set, (sweep_job){vector, product, weight, .times_product = true}, total);
    working_set_sweep(set, (sweep_job){vector, product}, NULL);
    for (int i = 0; i < ROWS; i++) {
        sparse_row row = row_at(&made->data.rows, i);
        double own = 0.25;
        for (int64_t k = 0; k < row.length; k++)
            own += row_value(&row, k) * wide[row.column[k]];
        cr_assert_float_eq(product[i], own, 1e-12);
        for (int64_t k = 0; k < row.length; k++)
            wanted[row.column[k]] += weight[i] * own * row_value(&row, k);
        wanted[FEATURES] += weight[i] * own;
    }
    for (int64_t k = 0; k <= set->count; k++)
        cr_assert_float_eq(total[k], wanted[k < set->count ? set->feature[k] : FEATURES], 1e-8);
}

Test(working_set, sweeps_agree_with_plain_loops_whether_or_not_the_copy_fits) {
    for (int seed = 0; seed < 8; seed++) {
        toy made =
            toy_make((toy_recipe){seed, ROWS, FEATURES, seed % 3 ? 0.6 : 0.05, .ones = seed % 2});
        toy_bench bench;
        toy_bench_open(&bench, &made, (toy_goal){1, true, 1, .l1_ratio = 1}, NULL, 1 + seed % 3);
        working_set set;
        set_review found;
        passel_error error;
        cr_assert(!working_set_start(&set, &bench.sweep, &error));
        bool fits = seed < 4;
        set.packed.capacity = fits ? set.packed.capacity : 1000;
        cr_assert(!working_set_review(&set, 0, &found, &error));
        cr_assert(set.count == FEATURES && set.is_packed == fits);
        check_sweeps(&set, &made);
        working_set_stop(&set);
        toy_bench_close(&bench);
        toy_free(&made);
    }
}
