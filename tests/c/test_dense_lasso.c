#include "base/random.h"
#include "solvers/dense_lasso.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ORDER = 24, ROWS = 16 };

/* Fewer rows than columns, so that only a small ridge keeps it definite. */
static void draw_matrix(dense_lasso *lasso, random_stream *stream) {
    for (int i = 0; i < ROWS; i++) {
        double row[ORDER];
        for (int a = 0; a < ORDER; a++)
            row[a] = random_unit(stream) - 0.3;
        for (int at = 0; at < ORDER * ORDER; at++)
            lasso->matrix[at] +=
                row[at / ORDER] * row[at % ORDER] + 1e-5 * (at / ORDER == at % ORDER);
    }
}

/* Returns the entries that end at 0. */
static int check_optimality(const dense_lasso *lasso, double penalty) {
    int zeros = 0;
    for (int a = 0; a < ORDER; a++) {
        double gradient = lasso->slope[a], end = lasso->point[a] + lasso->move[a];
        for (int b = 0; b < ORDER; b++)
            gradient += lasso->matrix[a * ORDER + b] * lasso->move[b];
        if (end == 0)
            cr_assert(fabs(gradient) < penalty + 1e-8);
        else
            cr_assert_float_eq(gradient, -copysign(penalty, end), 1e-8);
        zeros += end == 0;
    }
    return zeros;
}

Test(dense_lasso, a_run_of_problems_meets_the_optimality_conditions) {
    int zeros = 0;
    for (int seed = 0; seed < 20; seed++) {
        arena memory = {0};
        dense_lasso lasso;
        dense_lasso_start(&lasso, ORDER, &memory);
        random_stream stream = random_open(seed, 0);
        draw_matrix(&lasso, &stream);
        for (int turn = 0; turn < 10; turn++) {
            for (int a = 0; a < ORDER; a++) {
                lasso.point[a] = random_unit(&stream) < 0.5 ? 0 : random_unit(&stream) - 0.5;
                lasso.slope[a] = random_unit(&stream) - 0.5;
            }
            if (turn == 0)
                dense_lasso_factor(&lasso);
            dense_lasso_solve(&lasso, 0.1 + 0.05 * turn, false);
            zeros += check_optimality(&lasso, 0.1 + 0.05 * turn);
        }
        arena_release(&memory);
    }
    cr_assert(zeros > 20 * 10 * ORDER / 4);
}
