/* Parses the usual spellings of a feature a word at a time, with no loop over characters. A token
 * that this refuses may still be valid: the general parser decides. Loads run past a token's end,
 * by up to BUFFER_SLACK. */
#ifndef PASSEL_IO_QUICK_FEATURE_H
#define PASSEL_IO_QUICK_FEATURE_H

#include "io/batch.h"
#include "io/decimal.h"
#include "io/low_parts.h"

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "digits are loaded as words");

#define LIKELY(condition) __builtin_expect(condition, true)
#define EVERY_BYTE(value) (0x0101010101010101ULL * (value))

enum { WINDOW = 64, MAX_DIGITS = 19 };

static inline uint64_t load_word(const char *text) {
    uint64_t word;
    memcpy(&word, text, sizeof word);
    return word;
}

/* Bit i is set if text[i] is a space, a control character or not ASCII. */
static inline uint64_t find_spaces(const char *text) {
    uint64_t found = 0;
#ifdef __SSE2__
    for (int i = 0; i < WINDOW; i += 16) {
        __m128i bytes = _mm_loadu_si128((const __m128i *)(text + i));
        found |= (uint64_t)_mm_movemask_epi8(_mm_cmpgt_epi8(_mm_set1_epi8(' ' + 1), bytes)) << i;
    }
#else
    for (int i = 0; i < WINDOW; i += 8) {
        uint64_t word = load_word(text + i);
        uint64_t tops =
            (~((word | EVERY_BYTE(0x80)) - EVERY_BYTE(' ' + 1)) | word) & EVERY_BYTE(0x80);
        found |= (tops * 0x0002040810204081 >> 56) << i;
    }
#endif
    return found;
}

/* Of 1 to 8 characters, right-aligned: digits become 0 to 9. */
static inline uint64_t load_digits(const char *text, uint64_t count) {
    return (load_word(text) ^ EVERY_BYTE('0')) << (-8 * count & 63);
}

/* The top bit of each ASCII byte that is not 0 to 9. */
static inline uint64_t non_digits(uint64_t digits) {
    return (digits + EVERY_BYTE(0x80 - 10)) & EVERY_BYTE(0x80);
}

/* Joins neighbours into pairs, then fours, then eight. */
static inline uint64_t join_digits(uint64_t digits) {
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00ff00ff00ff00ff;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000ffff0000ffff;
    return digits * (10000ULL << 32 | 1) >> 32;
}

/* Whether the characters are 1 to MAX_DIGITS digits. */
static inline bool quick_integer(const char *text, uint64_t count, uint64_t *value) {
    uint64_t digits = load_digits(text, count), faults = non_digits(digits);
    *value = join_digits(digits);
    if (LIKELY(count - 1 < 8))
        return !faults;
    if (count - 1 >= MAX_DIGITS)
        return false;
    for (uint64_t done = (count - 1) % 8 + 1; done < count; done += 8) {
        digits = load_digits(text + done, 8);
        faults |= non_digits(digits);
        *value = *value * 100000000 + join_digits(digits);
    }
    return !faults && *value <= INT64_MAX;
}

/* Whether both words are all digits. Joins them side by side. The first also comes as a float64,
 * which is ready sooner this way. */
static inline bool join_both(uint64_t first, uint64_t second, uint32_t joined[2],
                             double *first_real) {
#ifdef __SSE2__
    __m128i digits = _mm_set_epi64x((long long)second, (long long)first);
    __m128i pairs = _mm_srli_epi16(_mm_mullo_epi16(digits, _mm_set1_epi16(10 << 8 | 1)), 8);
    __m128i fours = _mm_madd_epi16(pairs, _mm_set1_epi32(1 << 16 | 100));
    __m128i eights = _mm_madd_epi16(_mm_packs_epi32(fours, fours), _mm_set1_epi32(1 << 16 | 10000));
    _mm_storel_epi64((__m128i *)joined, eights);
    *first_real = _mm_cvtsd_f64(_mm_cvtepi32_pd(eights));
    return !_mm_movemask_epi8(_mm_add_epi8(digits, _mm_set1_epi8(0x80 - 10)));
#else
    joined[0] = (uint32_t)join_digits(first);
    joined[1] = (uint32_t)join_digits(second);
    *first_real = joined[0];
    return !(non_digits(first) | non_digits(second));
#endif
}

/* Up to 8. */
static inline uint64_t count_digits(const char *text) {
    uint64_t others = non_digits(load_digits(text, 8));
    return others ? (unsigned)__builtin_ctzll(others) / 8 : 8;
}

/* What is known of the values so far: the bits of their digits, and above those these marks. It
 * stays 0 while all are spelt 1. */
typedef uint64_t value_marks;
#define MARK_LONG ((value_marks)SHORT_DIGITS)
#define MARK_EXTREME ((value_marks)1 << 63)

static inline value_marks marks_of(double value) {
    return (is_short(value) ? 1 : MARK_LONG) | (is_extreme(value) && value != 0 ? MARK_EXTREME : 0);
}

static const int64_t POWERS_OF_TEN[] = {1,      10,      100,      1000,     10000,
                                        100000, 1000000, 10000000, 100000000};

/* Both signs have an entry, since they come in no order that a branch could predict. */
#define TENTH(high, low)                                                                           \
    {                                                                                              \
        {high, low}, {                                                                             \
            -(high), -(low)                                                                        \
        }                                                                                          \
    }

/* Divides up to 9 digits by 10^places, sooner than a division would. `high` has 23 bits, so its
 * product is exact. The sum is then within 2^-75 of the quotient, relatively, and no quotient is
 * within 2^-73 of the midpoint of two float64s. */
static inline double with_point(bool negative, double digits, uint64_t places) {
    static const struct {
        double high, low;
    } TENTHS[][2] = {
        TENTH(0x1.999998p-4, 0x1.999999999999ap-28),  TENTH(0x1.47ae14p-7, 0x1.eb851eb851eb8p-33),
        TENTH(0x1.0624dcp-10, 0x1.2f1a9fbe76c8bp-34), TENTH(0x1.a36e3p-14, -0x1.4e3bcd35a8588p-38),
        TENTH(0x1.4f8b58p-17, 0x1.1c6d1e108c3f4p-42), TENTH(0x1.0c6f7cp-20, -0x1.f4a1272c94b38p-44),
        TENTH(0x1.ad7f28p-24, 0x1.abcaf485787a6p-48), TENTH(0x1.5798fp-27, -0x1.dcf73c6206048p-51)};
    return digits * TENTHS[places - 1][negative].high + digits * TENTHS[places - 1][negative].low;
}

/* The commonest spelling: up to 7 digits, a colon, and [-]d.d with up to 8 places. */
static inline bool scaled_feature(const char *text, const char *end, batch_entry *entry,
                                  value_marks *marks) {
    uint64_t others = non_digits(load_digits(text, 8));
    uint64_t size = (unsigned)__builtin_ctzll(others | 1ULL << 63) / 8;
    bool negative = text[size + 1] == '-';
    const char *first = text + size + 1 + negative;
    uint64_t places = end - first - 2, whole = (unsigned char)*first - (uint64_t)'0';
    uint32_t joined[2];
    double fraction = 0;
    if (!LIKELY(
            size && text[size] == ':' && whole < 10 && first[1] == '.' && places - 1 < 8 &&
            join_both(load_digits(first + 2, places), load_digits(text, size), joined, &fraction)))
        return false;
    int64_t leading = (int64_t)whole * POWERS_OF_TEN[places];
    *entry = (batch_entry){joined[1], with_point(negative, (double)leading + fraction, places)};
    *marks |= leading + joined[0];
    return true;
}

/* Of any value, though long ones and exponents take the slower way. */
static inline bool quick_value(const char *text, const char *end, double *value,
                               value_marks *marks) {
    bool negative = *text == '-';
    const char *first = text + negative, *point = first + count_digits(first);
    uint64_t whole = 0, fraction = 0, places = point < end ? end - point - 1 : 0;
    if (point - first <= 7 && places <= 8 && quick_integer(first, point - first, &whole) &&
        (point == end || (*point == '.' && quick_integer(point + 1, places, &fraction)))) {
        int64_t digits = (int64_t)whole * POWERS_OF_TEN[places] + (int64_t)fraction;
        /* Both sides are exact, so it rounds correctly. */
        *value = (double)digits / (double)((1 - 2 * negative) * POWERS_OF_TEN[places]);
        *marks |= digits | (whole >= (uint64_t)LARGE_VALUE ? MARK_EXTREME : 0);
        return true;
    }
    if (!decimal_to_double(text, end, value))
        return false;
    *marks |= *marks & MARK_LONG && !is_extreme(*value) ? 0 : marks_of(*value);
    return isfinite((float)*value);
}

__attribute__((noinline)) static bool any_feature(const char *text, const char *end,
                                                  batch_entry *entry, value_marks *marks) {
    const char *colon = text + count_digits(text);
    for (int word = 0; word < 2 && *colon != ':'; word++)
        colon += count_digits(colon);
    return *colon == ':' && quick_integer(text, colon - text, &entry->index) &&
           quick_value(colon + 1, end, &entry->value, marks);
}

/* This and any_feature take a token in ASCII. */
static inline bool usual_feature(const char *text, const char *end, batch_entry *entry,
                                 value_marks *marks) {
    if (end - text < 3)
        return false;
    if (memcmp(end - 2, ":1", 2) != 0)
        return scaled_feature(text, end, entry, marks);
    uint64_t index = 0;
    if (!LIKELY(end - text <= 10 && quick_integer(text, end - text - 2, &index)))
        return false;
    *entry = (batch_entry){index, 1};
    return true;
}

#endif
