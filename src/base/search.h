/* Binary search without a branch on the items. */
#ifndef PASSEL_BASE_SEARCH_H
#define PASSEL_BASE_SEARCH_H

#include <stdint.h>

/* Defines a function that says how many of `count` ascending items are below `value`. */
#define COUNT_BELOW(name, type)                                                                    \
    static inline int64_t name(const type sorted[], int64_t count, type value) {                   \
        int64_t at = 0;                                                                            \
        for (int64_t left = count; left > 0; left /= 2)                                            \
            at += sorted[at + left / 2] < value ? left - left / 2 : 0;                             \
        return at;                                                                                 \
    }

COUNT_BELOW(columns_below, uint32_t)
COUNT_BELOW(indices_below, int64_t)
COUNT_BELOW(labels_below, double)

#undef COUNT_BELOW

#endif
