#include "base/random.h"
#include "toy.h"

#include <criterion/criterion.h>
#include <math.h>

enum { WIDEST = 200 };

static void check_sum(const toy_bench *bench, sweep_job job) {
    const sparse_rows *rows = bench->task.rows;
    long double wanted[WIDEST + 1] = {0};
    for (int64_t i = 0; i < rows->count; i++) {
        sparse_row row = row_at(rows, i);
        long double product = job.vector ? job.vector[rows->column_count] : 0;
        for (int64_t k = 0; k < row.length && job.vector; k++)
            product += job.vector[row.column[k]] * row_value(&row, k);
        if (job.vector && fabsl(job.product[i] - product) > 1e-12)
            cr_assert_fail("the product of row %d", (int)i);
        long double weight = job.weight[i] * (job.times_product ? product : 1);
        for (int64_t k = 0; k < row.length; k++)
            wanted[row.column[k]] += weight * powl(row_value(&row, k), job.squares ? 2 : 1);
        wanted[rows->column_count] += weight;
    }
    for (int64_t j = 0; j <= rows->column_count; j++)
        cr_assert(fabsl(bench->sweep.total[j] - wanted[j]) < 1e-10, "column %d", (int)j);
}

Test(sweep, every_job_is_right_however_the_workers_share_copies) {
    const int shapes[][2] = {{1, 1}, {3, 3}, {2, 1}, {7, 2}, {64, 3}};
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        toy made = toy_make((toy_recipe){k, 150, 40, 0.3, .ones = k == 2});
        toy_bench bench;
        passel_error error;
        toy_bench_open(&bench, &made, (toy_goal){1, true, 1}, NULL, shapes[k][0]);
        cr_assert(!sweep_start(&bench.sweep, &bench.task, shapes[k][1], &error));
        cr_assert(!sweep_allow_compensated(&bench.sweep, &error));
        double *weight = bench.task.dual, *product = bench.task.product;
        for (int i = 0; i < 150; i++)
            bench.weights[i % 41] = weight[i] = cos(i);
        const sweep_job jobs[] = {
            {.weight = weight},
            {.weight = weight, .squares = true},
            {bench.weights, product, weight, .times_product = true},
            {bench.weights, product, weight, .compensated = true},
        };
        for (size_t job = 0; job < COUNT_OF(jobs); job++) {
            sweep_run(&bench.sweep, jobs[job]);
            check_sum(&bench, jobs[job]);
        }
        toy_bench_close(&bench);
        toy_free(&made);
    }
}

Test(sweep, rows_with_their_gaps_filled_give_the_same_sums) {
    enum { ROWS = 40 };
    const int widths[] = {24, 63, 64, 65, 128, WIDEST};
    for (size_t k = 0; k < COUNT_OF(widths); k++) {
        static float values[ROWS * WIDEST];
        double labels[ROWS], weight[ROWS], vector[WIDEST + 1];
        random_stream stream = random_open(k, 0);
        /* From an empty row to a full one. */
        for (int at = 0, row = 0; at < ROWS * widths[k]; row = ++at / widths[k])
            values[at] = random_unit(&stream) * (ROWS - 2) < row ? (float)sin(at + 1) : 0;
        for (int at = 0; at <= WIDEST; at++)
            vector[at] = weight[at % ROWS] = labels[at % ROWS] = cos(at);
        toy made = toy_from_dense(ROWS, widths[k], values, labels);
        toy_bench bench;
        toy_bench_open(&bench, &made, (toy_goal){1, false, labels[0]}, NULL, 1);
        cr_assert_eq(bench.task.masks.bits != NULL, bench.task.kernels->fills_gaps);
        const sweep_job jobs[] = {{.weight = weight, .squares = true},
                                  {vector, bench.task.product, weight, .times_product = true}};
        for (size_t job = 0; job < COUNT_OF(jobs); job++) {
            sweep_run(&bench.sweep, jobs[job]);
            check_sum(&bench, jobs[job]);
        }
        toy_bench_close(&bench);
        toy_free(&made);
    }
}

Test(sweep, a_compensated_sum_keeps_what_float64_would_lose) {
    const float values[] = {0x1p80F, 3, -0x1p80F, 0x1p80F};
    const double labels[] = {1, -1, 1, -1};
    toy made = toy_from_dense(4, 1, values, labels);
    toy_bench bench;
    passel_error error;
    toy_bench_open(&bench, &made, (toy_goal){1, false, 1}, NULL, 2);
    cr_assert(!sweep_allow_compensated(&bench.sweep, &error));
    const double weight[] = {1, 1, 1, 0}, shift[] = {0x1p-79, 0, 0, 0};
    sweep_run(&bench.sweep,
              (sweep_job){.weight = weight, .weight_shift = shift, .compensated = true});
    cr_assert_eq(bench.sweep.total[0], 5);
    toy_bench_close(&bench);
    toy_free(&made);
}
