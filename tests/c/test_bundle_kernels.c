#include "base/random.h"
#include "solvers/bundle_step.h"
#include "solvers/kernels.h"

#include <criterion/criterion.h>

enum { FEATURES = 24, CELLS = FEATURES * WIDEST_BUNDLE };

typedef struct {
    uint32_t column[FEATURES];
    float value[FEATURES], view[CELLS], dual[WIDEST_BUNDLE], logit[WIDEST_BUNDLE];
    int length;
    bool ones;
    float weight, squared_norm;
    bundle_step step;
} trial;

static float between(random_stream *stream, double low, double high) {
    return (float)(low + (high - low) * random_unit(stream));
}

/* Strands from mild to very stiff, with duals untouched, middling and nearly 1. */
static trial draw(int seed, loss_kind loss) {
    random_stream stream = random_open(seed, 1);
    trial made = {.ones = seed % 2, .step = {.shape = LOSSES[loss]}};
    made.weight = between(&stream, 0.1, 3);
    for (uint32_t j = 0; j < FEATURES; j++) {
        if ((int)random_below(&stream, 12) >= seed % 13)
            continue;
        float value = made.ones ? 1 : between(&stream, -1, 1);
        made.squared_norm += value * value;
        made.value[made.length] = value;
        made.column[made.length++] = j;
    }
    for (int cell = 0; cell < CELLS; cell++)
        made.view[cell] = between(&stream, -2, 2);
    for (int k = 0; k < WIDEST_BUNDLE; k++) {
        made.logit[k] = k % 3 ? between(&stream, -8, 8) : -40;
        made.dual[k] =
            copysignf(k % 3 ? 1 / (1 + expf(-made.logit[k])) : 0, between(&stream, -1, 1));
        made.step.reach[k] = powf(10, between(&stream, -2, 2));
        made.step.step_caution[k] = 1;
        made.step.intercept[k] = between(&stream, -1, 1);
    }
    return made;
}

static sparse_row row_of(const trial *made) {
    return (sparse_row){made->column, made->ones ? NULL : made->value, made->length};
}

static long double product_of(const trial *made, int width, int strand) {
    long double product = 0;
    for (int k = 0; k < made->length; k++)
        product += (long double)made->value[k] * made->view[made->column[k] * width + strand];
    return product;
}

static trial ascended(const bundle_kernels *kernels, const trial *before) {
    trial made = *before;
    sparse_row row = row_of(&made);
    bundle_row duals = {made.dual, made.logit, made.weight, made.squared_norm, made.squared_norm};
    kernels->ascend(&row, &duals, &made.step, made.view);
    return made;
}

/* After the step, the dual must suit the row's new margin. */
static void check_strand(const trial *before, const trial *after, int width, int strand) {
    double sign = copysign(1, before->dual[strand]), dual = sign * after->dual[strand];
    double change = before->weight * (after->dual[strand] - before->dual[strand]);
    double product = (double)product_of(after, width, strand);
    double moved = product - (double)product_of(before, width, strand);
    cr_assert(copysign(1, after->dual[strand]) == sign);
    cr_assert(fabs(after->step.imbalance[strand] - change) < 1e-6 * (1 + fabs(change)));
    cr_assert(fabs(moved - change * before->step.reach[strand] * before->squared_norm) < 1e-3);
    double margin = sign * (product + before->step.intercept[strand]);
    if (before->step.shape.kind == LOSS_LOGISTIC) {
        cr_assert(fabs(after->logit[strand] + margin) < 0.041);
        cr_assert(fabs(dual * (1 + exp(-(double)after->logit[strand])) - 1) < 2e-6);
    } else if (before->step.shape.kind == LOSS_SQUARED_HINGE) {
        cr_assert(fabs(dual - 2 * fmax(0, 1 - margin)) < 2e-3);
    } else {
        cr_assert(dual <= 1 && (dual == 0 || margin < 1.001) && (dual == 1 || margin > 0.999));
    }
}

static void check_sweep(const bundle_kernels *kernels, const trial *made) {
    double product[WIDEST_BUNDLE], scale[WIDEST_BUNDLE], sum[CELLS] = {0}, left = 0;
    for (int strand = 0; strand < kernels->width; strand++)
        scale[strand] = 0.1 * strand;
    sparse_row row = row_of(made);
    kernels->sweep(&row, 0, made->view, product, scale, sum);
    for (int strand = 0; strand < kernels->width; strand++) {
        cr_assert(fabsl(product[strand] - product_of(made, kernels->width, strand)) < 1e-14);
        for (int k = 0; k < made->length; k++)
            sum[made->column[k] * kernels->width + strand] -= scale[strand] * made->value[k];
    }
    for (int cell = 0; cell < CELLS; cell++)
        left += fabs(sum[cell]);
    cr_assert(left < 1e-14);
}

static void check_set(const kernel_set *set) {
    if (!set)
        cr_skip_test("this processor lacks the instructions");
    for (int k = 0; set->bundles[k].width > 0; k++) {
        for (int seed = 0; seed < 39; seed++) {
            trial before = draw(seed, seed % 3), after = ascended(&set->bundles[k], &before);
            trial portable = ascended(&KERNELS_PORTABLE.bundles[k], &before);
            for (int strand = 0; strand < set->bundles[k].width; strand++)
                check_strand(&before, &after, set->bundles[k].width, strand);
            cr_assert_arr_eq(after.view, portable.view, sizeof after.view);
            check_sweep(&set->bundles[k], &before);
        }
    }
}

Test(bundle_kernels, portable) {
    check_set(kernels_named("portable"));
}

Test(bundle_kernels, avx2) {
    check_set(kernels_named("avx2"));
}

Test(bundle_kernels, avx512) {
    check_set(kernels_named("avx512"));
}
