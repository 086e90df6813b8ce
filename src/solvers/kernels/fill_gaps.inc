/* Turns a row into one that has every column, by its mask. */
#include "solvers/row_masks.h"

#ifdef __AVX2__
enum { FILLS_GAPS = true };

/* For each byte of a mask and each of its bits: the bits set below it, or -1 if it is clear. */
#define SOURCE(byte, bit) ((byte) >> (bit)&1 ? __builtin_popcount((byte) & ((1 << (bit)) - 1)) : -1)
#define SOURCES(b)                                                                                 \
    {                                                                                              \
        SOURCE(b, 0), SOURCE(b, 1), SOURCE(b, 2), SOURCE(b, 3), SOURCE(b, 4), SOURCE(b, 5),        \
            SOURCE(b, 6), SOURCE(b, 7)                                                             \
    }
#define SOURCES_4(b) SOURCES(b), SOURCES((b) + 1), SOURCES((b) + 2), SOURCES((b) + 3)
#define SOURCES_16(b) SOURCES_4(b), SOURCES_4((b) + 4), SOURCES_4((b) + 8), SOURCES_4((b) + 12)
#define SOURCES_64(b)                                                                              \
    SOURCES_16(b), SOURCES_16((b) + 16), SOURCES_16((b) + 32), SOURCES_16((b) + 48)
static _Alignas(32) const int32_t LANE_SOURCES[256][8] = {SOURCES_64(0), SOURCES_64(64),
                                                          SOURCES_64(128), SOURCES_64(192)};

/* Fills a word's 64 columns, and returns where the next word's values start. */
KERNEL_INLINE const float *fill_word(const uint64_t *word, const float *value, float *filled) {
    const uint8_t *bytes = (const uint8_t *)word;
#pragma GCC unroll 8
    for (int group = 0; group < 8; group++) {
        unsigned byte = bytes[group];
        __m256i sources = _mm256_load_si256((const __m256i *)LANE_SOURCES[byte]);
        __m256 spread = _mm256_permutevar8x32_ps(_mm256_loadu_ps(value), sources);
        value += __builtin_popcount(byte);
        _mm256_storeu_ps(filled + 8 * group, _mm256_blendv_ps(spread, _mm256_setzero_ps(),
                                                              _mm256_castsi256_ps(sources)));
    }
    return value;
}
#else
enum { FILLS_GAPS = false };

KERNEL_INLINE const float *fill_word(const uint64_t *word, const float *value, float *filled) {
    for (int bit = 0; bit < 64; bit++)
        filled[bit] = *word >> bit & 1 ? *value++ : 0;
    return value;
}
#endif

/* Filling reads up to eight values beyond the row, which the last rows do not have. */
KERNEL_INLINE bool can_fill(const row_masks *masks, sparse_row row) {
    return FILLS_GAPS && masks->bits && masks->values_end - row.value >= row.length + 8;
}
