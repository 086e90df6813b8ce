#include "base/numbers.h"
#include "base/random.h"
#include "solvers/kernels.h"

#include <criterion/criterion.h>
#include <math.h>
#include <unistd.h>

enum { LONGEST = 70, WIDTH = 4 * LONGEST };

typedef struct {
    uint32_t column[LONGEST];
    float value[LONGEST];
    sparse_row row;
    float narrow[WIDTH];
    double wide[WIDTH];
} trial;

/* Gaps: none, only one at the end, or everywhere. */
static void draw(trial *made, int length, int gaps, bool ones) {
    random_stream stream = random_open(length, gaps);
    uint32_t column = 3;
    for (int k = 0; k < length; k++) {
        column += 1 + (gaps == 2 ? random_below(&stream, 3) : gaps == 1 && k == length - 1);
        made->column[k] = column;
        made->value[k] = (float)(2 * random_unit(&stream) - 1);
    }
    for (int j = 0; j < WIDTH; j++)
        made->wide[j] = made->narrow[j] = (float)(2 * random_unit(&stream) - 1);
    made->row = (sparse_row){made->column, ones ? NULL : made->value, length};
}

static void check_row(const kernel_set *kernels, trial *made) {
    long double dot = 0, squares = 0, updated[WIDTH];
    for (int j = 0; j < WIDTH; j++)
        updated[j] = made->wide[j];
    for (int k = 0; k < made->row.length; k++) {
        long double value = made->row.value ? made->value[k] : 1;
        dot += value * made->wide[made->column[k]];
        squares += value * value;
        updated[made->column[k]] -= 0.75L * value;
    }
    cr_assert(fabsl(kernels->dot_float(&made->row, made->narrow) - dot) < 1e-5, "%s",
              kernels->name);
    cr_assert(fabsl(kernels->dot_double(&made->row, made->wide) - dot) < 1e-13, "%s",
              kernels->name);
    cr_assert(fabsl(kernels->squared_norm(&made->row) - squares) < 1e-13, "%s", kernels->name);
    kernels->add_float(&made->row, -0.75F, made->narrow);
    kernels->add_double(&made->row, -0.75, made->wide);
    for (int j = 0; j < WIDTH; j++)
        if (fabsl(made->narrow[j] - updated[j]) > 1e-6 || fabsl(made->wide[j] - updated[j]) > 1e-15)
            cr_assert_fail("%s, length %d, column %d", kernels->name, (int)made->row.length, j);
}

static void check_set(const kernel_set *kernels) {
    if (!kernels)
        cr_skip_test("this processor lacks the instructions");
    for (int length = 0; length <= LONGEST; length++) {
        for (int kind = 0; kind < 6; kind++) {
            trial made;
            draw(&made, length, kind / 2, kind % 2);
            check_row(kernels, &made);
        }
    }
}

Test(kernels, portable) {
    check_set(kernels_named("portable"));
}

Test(kernels, avx2) {
    check_set(kernels_named("avx2"));
}

Test(kernels, avx512) {
    check_set(kernels_named("avx512"));
}

Test(kernels, shared) {
    kernel_set shared = KERNELS_PORTABLE;
    shared.dot_float = dot_shared;
    shared.add_float = add_shared;
    check_set(&shared);
}

static float dot_after_a_nap(const sparse_row *row, const float *vector) {
    usleep(100);
    return dot_shared(row, vector);
}

Test(kernels, the_race_goes_to_the_faster_set) {
    kernel_set slow = KERNELS_PORTABLE;
    slow.dot_float = dot_after_a_nap;
    cr_assert_eq(kernels_faster(&slow, &KERNELS_PORTABLE), &KERNELS_PORTABLE);
    cr_assert_eq(kernels_faster(&KERNELS_PORTABLE, &slow), &KERNELS_PORTABLE);
}

Test(kernels, vectors_are_the_default_where_they_exist) {
    cr_assert_eq(kernels_best(false) != &KERNELS_PORTABLE, kernels_named("avx2") != NULL);
    cr_assert_null(kernels_named("sse9"));
}
