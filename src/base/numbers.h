#ifndef PASSEL_BASE_NUMBERS_H
#define PASSEL_BASE_NUMBERS_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
}

static inline int compare_doubles(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

static inline int compare_columns(const void *a, const void *b) {
    uint32_t first = *(const uint32_t *)a, second = *(const uint32_t *)b;
    return (first > second) - (first < second);
}

/* Labels are float64, in the range of float32: squared errors and their bounds then stay finite. */
static inline bool is_label(double number) {
    return isfinite((float)number);
}

/* Where `value` is among `count` ascending ones, or -1. */
static inline int64_t place_of(double value, const double *sorted, int64_t count) {
    const double *found = bsearch(&value, sorted, count, sizeof value, compare_doubles);
    return found ? found - sorted : -1;
}

/* The integers in [begin, end). */
typedef struct {
    int64_t begin, end;
} span;

static inline int64_t span_size(span range) {
    return range.end - range.begin;
}

/* One of `parts` near-equal pieces of `whole`. */
static inline span span_part(span whole, int64_t part, int64_t parts) {
    int64_t size = (whole.end - whole.begin) / parts;
    int64_t extra = (whole.end - whole.begin) % parts;
    return (span){whole.begin + size * part + min_of(part, extra),
                  whole.begin + size * (part + 1) + min_of(part + 1, extra)};
}

#endif
