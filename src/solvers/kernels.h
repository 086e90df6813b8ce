/* The loops over one row's nonzeros, in one set per instruction set. */
#ifndef PASSEL_SOLVERS_KERNELS_H
#define PASSEL_SOLVERS_KERNELS_H

#include "base/numbers.h"
#include "base/rows.h"

#include <stdbool.h>
#include <stddef.h>

typedef struct {
    const uint32_t *column;
    const float *value; /* NULL when every value is 1 */
    int64_t length;
} sparse_row;

/* Up to this many entries, a row costs more in waiting than in work. */
enum { SHORT_ROW = 64 };

static inline sparse_row row_at(const sparse_rows *rows, int64_t i) {
    int64_t start = rows->start[i];
    return (sparse_row){rows->column + start, rows->value ? rows->value + start : NULL,
                        rows->start[i + 1] - start};
}

/* The start of a block of rows, where no hardware prefetcher foresees it. GCC drops a call to a
 * function that only prefetches, unless it is inlined first. */
static inline __attribute__((always_inline)) void prefetch_rows(const sparse_rows *rows,
                                                                span block) {
    int64_t first = rows->start[block.begin];
    int64_t end = min_of(first + 96, rows->start[block.end]);
    for (int64_t k = first; k < end; k += 16) {
        __builtin_prefetch(rows->column + k);
        if (rows->value)
            __builtin_prefetch(rows->value + k);
    }
}

static inline float row_value(const sparse_row *row, int64_t k) {
    return row->value ? row->value[k] : 1.0F;
}

typedef float dot_float_kernel(const sparse_row *row, const float *vector);
typedef void add_float_kernel(const sparse_row *row, float scale, float *vector);

struct accumulator;
struct sweep_phase;
struct ascent_epoch;
struct row_queue;
struct tally;
struct bundle_row;
struct bundle_step;

/* For views that hold `width` classes side by side: see bundle_step.h. */
typedef struct {
    int width;
    void (*ascend)(const sparse_row *row, const struct bundle_row *duals, struct bundle_step *step,
                   float *view);
    /* For each strand, in float64: the row's product with the view, and scale * row added to sum.
     * It looks `reach` columns ahead, which may be beyond the row. */
    void (*sweep)(const sparse_row *row, int reach, const float *view, double *product,
                  const double *scale, double *sum);
} bundle_kernels;

typedef struct {
    const char *name;
    dot_float_kernel *dot_float;
    add_float_kernel *add_float;
    double (*dot_double)(const sparse_row *row, const double *vector);
    void (*add_double)(const sparse_row *row, double scale, double *vector);
    double (*squared_norm)(const sparse_row *row);
    void (*ascend_queue)(const struct ascent_epoch *epoch, struct row_queue *queue, float *view,
                         struct tally *found);
    /* Returns the nonzeros visited. */
    int64_t (*sweep_rows)(const struct sweep_phase *phase, span rows, span cuts,
                          struct accumulator *into);
    bool fills_gaps;               /* those two can use row_masks.h */
    const bundle_kernels *bundles; /* by ascending width, and then one of width 0 */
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
