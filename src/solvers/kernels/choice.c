#include "base/clock.h"
#include "solvers/kernels.h"

#include <math.h>
#include <string.h>

const kernel_set *kernels_named(const char *name) {
#ifdef __x86_64__
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (!strcmp(name, "avx2"))
        return avx2 ? &KERNELS_AVX2 : NULL;
    if (!strcmp(name, "avx512"))
        return avx2 && __builtin_cpu_supports("avx512f") ? &KERNELS_AVX512 : NULL;
#endif
    return strcmp(name, "portable") ? NULL : &KERNELS_PORTABLE;
}

static double time_updates(const kernel_set *kernels) {
    enum { LENGTH = 120, STRIDE = 17, ROWS = 32 };
    uint32_t column[LENGTH];
    float value[LENGTH];
    float vector[LENGTH * STRIDE + ROWS] = {0};
    for (uint32_t k = 0; k < LENGTH; k++) {
        column[k] = k * STRIDE;
        value[k] = 1.0F / LENGTH;
    }
    sparse_row row = {column, value, LENGTH};
    double start = clock_seconds();
    for (int i = 0; i < ROWS; i++)
        kernels->add_float(&row, 1 - kernels->dot_float(&row, vector + i), vector + i);
    return clock_seconds() - start;
}

const kernel_set *kernels_faster(const kernel_set *first, const kernel_set *second) {
    double first_seconds = INFINITY, second_seconds = INFINITY;
    for (int trial = 0; trial < 8; trial++) {
        first_seconds = fmin(first_seconds, time_updates(first));
        second_seconds = fmin(second_seconds, time_updates(second));
    }
    return first_seconds <= second_seconds ? first : second;
}

const kernel_set *kernels_best(bool repeatable) {
    const kernel_set *avx2 = kernels_named("avx2"), *avx512 = kernels_named("avx512");
    if (!avx2)
        return &KERNELS_PORTABLE;
    /* Gathers and scatters are microcoded on some processors, and slowed by a security patch on
     * others, which no feature flag tells. */
    return avx512 && !repeatable ? kernels_faster(avx512, avx2) : avx2;
}
