/* The loops over one row's nonzeros, in one set per instruction set. */
#ifndef PASSEL_SOLVERS_KERNELS_H
#define PASSEL_SOLVERS_KERNELS_H

#include "base/rows.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const uint32_t *column;
    const float *value; /* NULL when every value is 1 */
    int64_t length;
} sparse_row;

static inline sparse_row row_at(const sparse_rows *rows, int64_t i) {
    int64_t start = rows->start[i];
    return (sparse_row){rows->column + start, rows->value ? rows->value + start : NULL,
                        rows->start[i + 1] - start};
}

static inline float row_value(const sparse_row *row, int64_t k) {
    return row->value ? row->value[k] : 1.0F;
}

typedef float dot_float_kernel(const sparse_row *row, const float *vector);
typedef void add_float_kernel(const sparse_row *row, float scale, float *vector);

typedef struct {
    const char *name;
    dot_float_kernel *dot_float;
    add_float_kernel *add_float;
    double (*dot_double)(const sparse_row *row, const double *vector);
    void (*add_double)(const sparse_row *row, double scale, double *vector);
    double (*squared_norm)(const sparse_row *row);
} kernel_set;

extern const kernel_set KERNELS_PORTABLE, KERNELS_AVX2, KERNELS_AVX512;

/* NULL if there is no such set, or this processor cannot run it. */
const kernel_set *kernels_named(const char *name);
/* The set for this processor. Unless `repeatable`, a short race may decide. */
const kernel_set *kernels_best(bool repeatable);
const kernel_set *kernels_faster(const kernel_set *first, const kernel_set *second);

/* For a vector that other threads write meanwhile. An update can be lost, but never torn. */
dot_float_kernel dot_shared;
add_float_kernel add_shared;

#endif
