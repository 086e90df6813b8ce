/* Gather and scatter instructions. A row's columns are distinct, so lanes never collide. */
#include "solvers/kernels/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef float lanes_float __attribute__((vector_size(64)));
typedef double lanes_double __attribute__((vector_size(64)));

enum { FLOAT_LANES = 16, DOUBLE_LANES = 8 };

#define widen_float _mm512_loadu_ps
#define widen_double(values) _mm512_cvtps_pd(_mm256_loadu_ps(values))
#define multiply_add_float _mm512_fmadd_ps
#define multiply_add_double _mm512_fmadd_pd
#define total_float _mm512_reduce_add_ps
#define total_double _mm512_reduce_add_pd

KERNEL_INLINE __m512 gather_float(const float *vector, const uint32_t *column) {
    return _mm512_i32gather_ps(_mm512_loadu_si512(column), vector, sizeof *vector);
}

KERNEL_INLINE __m512d gather_double(const double *vector, const uint32_t *column) {
    return _mm512_i32gather_pd(_mm256_loadu_si256((const void *)column), vector, sizeof *vector);
}

KERNEL_INLINE void scatter_add_float(float *vector, const uint32_t *column, __m512 change) {
    _mm512_i32scatter_ps(vector, _mm512_loadu_si512(column), gather_float(vector, column) + change,
                         sizeof *vector);
}

KERNEL_INLINE void scatter_add_double(double *vector, const uint32_t *column, __m512d change) {
    _mm512_i32scatter_pd(vector, _mm256_loadu_si256((const void *)column),
                         gather_double(vector, column) + change, sizeof *vector);
}

#define KERNEL_SET KERNELS_AVX512
#define KERNEL_NAME "avx512"
#include "solvers/kernels/kernel_set.inc"
#endif
