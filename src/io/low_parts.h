/* Every float64 value of a file, in a float32 and at most 32 bits more. Which columns need those
 * bits is known only at the end of the file, and a pipe cannot be read twice. */
#ifndef PASSEL_IO_LOW_PARTS_H
#define PASSEL_IO_LOW_PARTS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* A decimal whose digits, without the point, are below this comes back from its float32. */
enum { SHORT_DIGITS = 1 << 23 };

/* Rounding moves a value below this by at most 2^-14. */
#define LARGE_VALUE 2048.0F

/* Whether float32 may be too coarse or too short for a nonzero value, whatever its column. */
static inline bool is_extreme(double value) {
    return fabs(value) >= LARGE_VALUE || fabs(value) < FLT_MIN;
}

/* The short decimal that rounds to `value`, if there is one. It has at most `places` places, and
 * the rounding moved it by less than half of the last. */
static inline double short_decimal_of(float value) {
    static const double TENS[] = {1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                  1e8,  1e9,  1e10, 1e11, 1e12, 1e13, 1e14, 1e15,
                                  1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t fraction_bits = 150 - (bits >> 23 & 0xff);
    if (fraction_bits > 76)
        return value;
    const double scale = TENS[fraction_bits * 1233 >> 12]; /* times log10(2) */
    return (value * scale + 0x1.8p52 - 0x1.8p52) / scale;
}

static inline bool is_short(double value) {
    return short_decimal_of((float)value) == value;
}

/* A `low` of 0 stands for the short decimal of `high`. Otherwise its last bits say what it holds:
 * the float64 steps from `high` to the value, or, below float32's range, bits that share the value
 * with `high`, which is then no number to compute with. */
typedef struct {
    float high;
    uint32_t low;
} split_value;

enum { LOW_HOLDS_BITS = 1, LOW_HOLDS_STEPS = 2 };

static inline uint64_t bits_of_double(double value) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline split_value value_split(double value) {
    const uint64_t bits = bits_of_double(value);
    split_value parts = {(float)value};
    parts.low = (uint32_t)(bits - bits_of_double(parts.high)) << 2 | LOW_HOLDS_STEPS;
    if (fabs(value) >= FLT_MIN)
        return parts;
    /* The exponent's top bit is 0 here, which leaves room for the bit that the mark displaces. */
    const uint32_t high = (uint32_t)(bits >> 32 | (bits & 1) << 30);
    memcpy(&parts.high, &high, sizeof high);
    parts.low = (uint32_t)bits | LOW_HOLDS_BITS;
    return parts;
}

static inline double value_join(split_value parts) {
    if (!parts.low)
        return short_decimal_of(parts.high);
    uint64_t bits = bits_of_double(parts.high) + ((int32_t)parts.low >> 2);
    if (parts.low & LOW_HOLDS_BITS) {
        uint32_t high;
        memcpy(&high, &parts.high, sizeof high);
        bits = (uint64_t)(high & ~(1U << 30)) << 32 | (parts.low & ~1U) | (high >> 30 & 1);
    }
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

#endif
