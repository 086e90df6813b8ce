/* Parses the usual spelling of a feature, `digits:[-]digits[.digits]`, with no loop over its
 * characters. Whatever else a token is, valid or not, is left to the general parser. */
#ifndef PASSEL_IO_QUICK_FEATURE_H
#define PASSEL_IO_QUICK_FEATURE_H

#include "io/tokens.h"

#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are loaded as words");

enum { QUICK_WINDOW = 32, QUICK_DIGITS = 18 };

/* Bit i is set if text[i] is one of the `count` ASCII characters from `first`. */
static inline uint32_t find_characters(const char *text, int first, int count) {
    uint32_t found = 0;
#ifdef __SSE2__
    for (int i = 0; i < QUICK_WINDOW; i += 16) {
        /* Moves `first` to -128, so that one signed comparison does. */
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        bytes = _mm_add_epi8(bytes, _mm_set1_epi8((char)(128 - first)));
        __m128i hits = _mm_cmpgt_epi8(_mm_set1_epi8((char)(count - 128)), bytes);
        found |= (uint32_t)_mm_movemask_epi8(hits) << i;
    }
#else
    const uint64_t ones = 0x0101010101010101, tops = ones << 7;
    for (int i = 0; i < QUICK_WINDOW; i += 8) {
        uint64_t word;
        memcpy(&word, text + i, sizeof word);
        uint64_t from_first = (word | tops) - ones * first;
        uint64_t beyond = (word | tops) - ones * (first + count);
        found |= (uint32_t)((from_first & ~beyond & ~word & tops) * 0x0002040810204081 >> 56) << i;
    }
#endif
    return found;
}

/* The position of the lowest set bit, which is then cleared. */
static inline unsigned take_lowest(uint32_t *bits) {
    unsigned position = (unsigned)__builtin_ctz(*bits);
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

/* Of text[first, end), where `marks` has the places of the characters that are not digits. */
static inline bool quick_value(const char *text, unsigned first, unsigned end, uint32_t marks,
                               float *value) {
    /* Signs come in no order that a branch could predict. */
    unsigned negative = text[first] == '-';
    first += negative;
    marks &= marks - negative;
    unsigned point = take_lowest(&marks), whole_digits = point - first, places = 0;
    if (whole_digits - 1 >= QUICK_DIGITS)
        return false;
    uint64_t whole =
        whole_digits == 1 ? text[first] & 15 : digits_value(text + first, whole_digits);
    uint64_t fraction = 0;
    if (point < end) {
        places = end - point - 1;
        if (text[point] != '.' || marks & (marks - 1) || places - 1 >= QUICK_DIGITS)
            return false;
        fraction = digits_value(text + point + 1, places);
    }
    bool certain = quick_float(whole, fraction, places, value);
    uint32_t bits;
    memcpy(&bits, value, sizeof bits);
    bits |= negative << 31;
    memcpy(value, &bits, sizeof bits);
    return certain;
}

/* The space or control character after the token, or NULL if the token is not of the usual kind.
 * The end is found on its own, so that the processor can start on the next token meanwhile. */
static inline const char *quick_feature(const char *text, uint64_t *index, float *value) {
    uint32_t spaces = find_characters(text, 0, ' ' + 1);
    if (!spaces)
        return NULL;
    unsigned end = (unsigned)__builtin_ctz(spaces);
    uint32_t marks = ~find_characters(text, '0', 10) & (spaces ^ (spaces - 1));
    unsigned colon = take_lowest(&marks);
    if (colon - 1 > QUICK_DIGITS || text[colon] != ':')
        return NULL;
    *index = digits_value(text, colon);
    *value = 1;
    if (memcmp(text + colon + 1, "1 ", 2) != 0 &&
        !(ends_token(text[end]) && quick_value(text, colon + 1, end, marks, value)))
        return NULL;
    return *index <= INT64_MAX ? text + end : NULL;
}

#endif
