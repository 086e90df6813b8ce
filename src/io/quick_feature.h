/* Parses the usual spelling of a feature, `digits:[-]digits[.digits]`, with no loop over its
 * characters. Whatever else a token is, valid or not, is left to the general parser. */
#ifndef PASSEL_IO_QUICK_FEATURE_H
#define PASSEL_IO_QUICK_FEATURE_H

#include "io/batch.h"
#include "io/tokens.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are loaded as words");

enum { QUICK_WINDOW = 32, QUICK_DIGITS = 18 };

/* Bit i is set unless text[i] is a digit. All bits past the window are set. */
static inline uint64_t non_digits(const char *text) {
    uint64_t digits = 0;
#ifdef __SSE2__
    for (int i = 0; i < QUICK_WINDOW; i += 16) {
        /* Moves '0' to -128, so that one signed comparison finds the digits. */
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        bytes = _mm_add_epi8(bytes, _mm_set1_epi8(128 - '0'));
        digits |= (uint64_t)_mm_movemask_epi8(_mm_cmplt_epi8(bytes, _mm_set1_epi8(-118))) << i;
    }
#else
    for (int i = 0; i < QUICK_WINDOW; i += 8) {
        uint64_t word;
        memcpy(&word, text + i, sizeof word);
        word ^= 0x3030303030303030;
        word |= (word & 0x7f7f7f7f7f7f7f7f) + 0x7676767676767676;
        digits |= ((~word & 0x8080808080808080) * 0x0002040810204081 >> 56) << i;
    }
#endif
    return ~digits;
}

/* The position of the lowest set bit, which is then cleared. */
static inline unsigned take_lowest(uint64_t *bits) {
    unsigned position = (unsigned)__builtin_ctzll(*bits);
    *bits &= *bits - 1;
    return position;
}

/* Of 1 to 8 digits: joins neighbours into pairs, then fours, then eight. */
static inline uint64_t word_value(const char *text, unsigned count) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    word = word << (64 - 8 * count) & 0x0f0f0f0f0f0f0f0f;
    word = (word * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    word = (word * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return word * (10000ULL << 32 | 1) >> 32;
}

/* Of 1 to 19 digits. */
static inline uint64_t digits_value(const char *text, unsigned count) {
    if (__builtin_expect(count <= 8, true))
        return word_value(text, count);
    unsigned done = (count - 1) % 8 + 1;
    uint64_t value = word_value(text, done);
    for (; done < count; done += 8)
        value = value * 100000000 + word_value(text + done, 8);
    return value;
}

/* Rounds whole.fraction to float32. The float64 result
 * is within 4 units in its last place, so it rounds as the exact number does, unless it lies that
 * near the midpoint of two floats: then the result is false. */
static inline bool quick_float(uint64_t whole, uint64_t fraction, unsigned places, float *value) {
    static const double TENTHS[QUICK_DIGITS + 1] = {1,     1e-1,  1e-2,  1e-3,  1e-4,  1e-5,  1e-6,
                                                    1e-7,  1e-8,  1e-9,  1e-10, 1e-11, 1e-12, 1e-13,
                                                    1e-14, 1e-15, 1e-16, 1e-17, 1e-18};
    enum { DROPPED_BITS = 29, MIDPOINT = 1 << (DROPPED_BITS - 1), MARGIN = 8 };
    double near = (double)(int64_t)whole + (double)(int64_t)fraction * TENTHS[places];
    uint64_t bits;
    memcpy(&bits, &near, sizeof bits);
    *value = (float)near;
    return (bits - MIDPOINT + MARGIN) % (1 << DROPPED_BITS) > 2 * (uint64_t)MARGIN;
}

/* The separator after the token, or NULL if the token is not of the usual kind. */
static inline const char *quick_feature(const char *text, batch_entry *entry) {
    uint64_t marks = non_digits(text);
    unsigned colon = take_lowest(&marks);
    if (colon - 1 > QUICK_DIGITS || text[colon] != ':')
        return NULL;
    entry->index = digits_value(text, colon);
    if (entry->index > INT64_MAX)
        return NULL;
    if (!memcmp(text + colon + 1, "1 ", 2)) {
        entry->value = 1;
        return text + colon + 2;
    }
    /* Signs come in no order that a branch could predict. */
    unsigned negative = text[colon + 1] == '-', first = colon + 1 + negative;
    marks &= marks - negative;
    unsigned end = take_lowest(&marks), whole_digits = end - first, places = 0;
    if (whole_digits - 1 >= QUICK_DIGITS)
        return NULL;
    uint64_t whole =
        whole_digits == 1 ? text[first] & 15 : digits_value(text + first, whole_digits);
    uint64_t fraction = 0;
    if (text[end] == '.') {
        unsigned point = end;
        end = take_lowest(&marks);
        places = end - point - 1;
        if (places - 1 >= QUICK_DIGITS)
            return NULL;
        fraction = digits_value(text + point + 1, places);
    }
    float value;
    if (!ends_token(text[end]) || !quick_float(whole, fraction, places, &value))
        return NULL;
    entry->value = value * (float)(1 - 2 * (int)negative);
    return text + end;
}

#endif
