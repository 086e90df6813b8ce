#ifndef PASSEL_BASE_NUMBERS_H
#define PASSEL_BASE_NUMBERS_H

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static inline int64_t min_of(int64_t a, int64_t b) {
    return a < b ? a : b;
}

static inline int64_t max_of(int64_t a, int64_t b) {
    return a > b ? a : b;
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
