/* One lane, in plain C. */
#include "solvers/kernels/lanes.h"

typedef float lanes_float;
typedef double lanes_double;

enum { FLOAT_LANES = 1, DOUBLE_LANES = 1 };

#define widen_float(values) (*(values))
#define widen_double(values) ((double)*(values))
#define gather_float(vector, column) ((vector)[*(column)])
#define gather_double gather_float
#define scatter_add_float(vector, column, change) ((vector)[*(column)] += (change))
#define scatter_add_double scatter_add_float
#define multiply_add_float(a, b, sum) ((a) * (b) + (sum))
#define multiply_add_double multiply_add_float
#define total_float(sum) (sum)
#define total_double total_float

#define KERNEL_SET KERNELS_PORTABLE
#define KERNEL_NAME "portable"
#include "solvers/kernels/kernel_set.inc"
