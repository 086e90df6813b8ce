/* One worker's way into a view that others share. The view does not change while they work. Its
 * hot features are marks that point into the worker's private block, which it updates at once;
 * updates of the other, cold, features wait in its log. */
#ifndef PASSEL_SOLVERS_LANE_H
#define PASSEL_SOLVERS_LANE_H

#include "solvers/kernels.h"

#include <string.h>

enum { MOST_HOT_FEATURES = 1 << 16 };

/* A mark is a NaN that no arithmetic produces, with the hot slot in its low bits. */
#define LANE_MARK UINT32_C(0x7FD50000)

static inline float lane_mark(int64_t slot) {
    uint32_t bits = LANE_MARK | (uint32_t)slot;
    float mark;
    memcpy(&mark, &bits, sizeof mark);
    return mark;
}

typedef struct lane {
    _Alignas(64) float *hot;
    /* `hot_value` is NULL when every value is 1. */
    /* The row last read: its hot entries by slot, and its cold ones after the end of the log. */
    uint32_t *hot_slot;
    float *hot_value;
    int64_t hot_length, cold_length;
    uint32_t *log_column;
    float *log_change;
    int64_t log_length, log_limit; /* there is room for any one row beyond the limit */
} lane;

typedef struct {
    float product;
    double hot_squares; /* the hot entries' part of |x|^2 */
} lane_reading;

lane_reading lane_read(lane *own, const kernel_set *kernels, const sparse_row *row,
                       const float *view);
/* Adds the row last read, scaled apart in its hot and cold entries. */
void lane_add(lane *own, const kernel_set *kernels, float hot_scale, float cold_scale);

static inline bool lane_is_full(const lane *own) {
    return own->log_length >= own->log_limit;
}

#endif
