/* Builds the set KERNEL_SET, called KERNEL_NAME, from the including file's lane operations. */

#include "solvers/kernels/fill_gaps.inc"

#define REAL float
#define NAMED(name) name##_float
#define LANES FLOAT_LANES
#include "solvers/kernels/row_loops.inc"
#undef REAL
#undef NAMED
#undef LANES

#define REAL double
#define NAMED(name) name##_double
#define LANES DOUBLE_LANES
#include "solvers/kernels/row_loops.inc"

static double squared_norm(const sparse_row *row) {
    if (!row->value)
        return (double)row->length;
    lanes_double even = {0}, odd = {0};
    int64_t k = 0;
    for (; k + LANES + LANES <= row->length; k += LANES + LANES) {
        lanes_double first = widen_double(row->value + k);
        lanes_double second = widen_double(row->value + k + LANES);
        even = multiply_add_double(first, first, even);
        odd = multiply_add_double(second, second, odd);
    }
    double sum = total_double(even + odd);
    for (; k < row->length; k++)
        sum += (double)row->value[k] * row->value[k];
    return sum;
}

#include "solvers/kernels/ascent_loops.inc"
#include "solvers/kernels/bundle_loops.inc"
#include "solvers/kernels/sweep_loops.inc"

const kernel_set KERNEL_SET = {KERNEL_NAME,  dot_float,    add_float,  dot_double, add_double,
                               squared_norm, ascend_queue, sweep_rows, FILLS_GAPS, BUNDLE_KERNELS};
