/* Lanes are filled by plain loads: the gather instruction is slower than those on Zen. */
#include "solvers/kernels/lanes.h"

#ifdef __x86_64__
#include <immintrin.h>

typedef float lanes_float __attribute__((vector_size(32)));
typedef double lanes_double __attribute__((vector_size(32)));

enum { FLOAT_LANES = 8, DOUBLE_LANES = 4 };

#define widen_float _mm256_loadu_ps
#define widen_double(values) _mm256_cvtps_pd(_mm_loadu_ps(values))
#define multiply_add_float _mm256_fmadd_ps
#define multiply_add_double _mm256_fmadd_pd

KERNEL_INLINE __m128 gather_four(const float *vector, const uint32_t *column) {
    column_pair low = pair_at(column), high = pair_at(column + 2);
    return _mm_setr_ps(vector[low.first], vector[low.second], vector[high.first],
                       vector[high.second]);
}

KERNEL_INLINE __m256 gather_float(const float *vector, const uint32_t *column) {
    return _mm256_setr_m128(gather_four(vector, column), gather_four(vector, column + 4));
}

KERNEL_INLINE __m256d gather_double(const double *vector, const uint32_t *column) {
    column_pair low = pair_at(column), high = pair_at(column + 2);
    return _mm256_setr_pd(vector[low.first], vector[low.second], vector[high.first],
                          vector[high.second]);
}

#define SCATTER_ADD(lanes)                                                                         \
    _Pragma("GCC unroll 4") for (int lane = 0; lane < (lanes); lane += 2) {                        \
        column_pair pair = pair_at(column + lane);                                                 \
        vector[pair.first] += change[lane];                                                        \
        vector[pair.second] += change[lane + 1];                                                   \
    }

KERNEL_INLINE void scatter_add_float(float *vector, const uint32_t *column,
                                     __m256 change){SCATTER_ADD(FLOAT_LANES)}

KERNEL_INLINE void scatter_add_double(double *vector, const uint32_t *column,
                                      __m256d change){SCATTER_ADD(DOUBLE_LANES)}

KERNEL_INLINE float total_float(__m256 sum) {
    __m128 half = _mm256_castps256_ps128(sum) + _mm256_extractf128_ps(sum, 1);
    half += _mm_movehl_ps(half, half);
    return half[0] + half[1];
}

KERNEL_INLINE double total_double(__m256d sum) {
    __m128d half = _mm256_castpd256_pd128(sum) + _mm256_extractf128_pd(sum, 1);
    return half[0] + half[1];
}

#define KERNEL_SET KERNELS_AVX2
#define KERNEL_NAME "avx2"
#include "solvers/kernels/kernel_set.inc"
#endif
