#include "solvers/lane.h"

#include "base/numbers.h"

enum { STRETCH = 128 };

static inline __attribute__((always_inline)) float split_row(lane *own, sparse_row row,
                                                             const float *view, bool ones) {
    uint32_t *restrict hot_slot = own->hot_slot, *restrict cold_column =
                                                     own->log_column + own->log_length;
    float *restrict hot_value = own->hot_value, *restrict cold_value =
                                                    own->log_change + own->log_length;
    int64_t hot = 0;
    float product = 0;
    for (int64_t first = 0; first < row.length; first += STRETCH) {
        int64_t count = min_of(STRETCH, row.length - first);
        /* The loads that miss the cache get a loop to themselves, so that many are in flight. */
        uint32_t seen[STRETCH];
        for (int64_t k = 0; k < count; k++)
            memcpy(seen + k, view + row.column[first + k], sizeof *seen);
#pragma omp simd reduction(+ : product)
        for (int64_t k = 0; k < count; k++) {
            union {
                uint32_t bits;
                float weight;
            } cold = {seen[k] >> 16 == LANE_MARK >> 16 ? 0 : seen[k]};
            product += cold.weight * (ones ? 1 : row.value[first + k]);
        }
        /* Each entry is written to both lists, and only one of them grows: no branch to mispredict.
         */
        for (int64_t k = first; k < first + count; k++) {
            uint32_t slot = seen[k - first] - LANE_MARK;
            hot_slot[hot] = slot;
            cold_column[k - hot] = row.column[k];
            if (!ones)
                hot_value[hot] = cold_value[k - hot] = row.value[k];
            hot += slot < MOST_HOT_FEATURES;
        }
    }
    own->hot_length = hot;
    own->cold_length = row.length - hot;
    return product;
}

static sparse_row hot_entries(const lane *own) {
    return (sparse_row){own->hot_slot, own->hot_value, own->hot_length};
}

lane_reading lane_read(lane *own, const kernel_set *kernels, const sparse_row *row,
                       const float *view) {
    float cold = row->value ? split_row(own, *row, view, false) : split_row(own, *row, view, true);
    sparse_row hot = hot_entries(own);
    return (lane_reading){cold + kernels->dot_float(&hot, own->hot), kernels->squared_norm(&hot)};
}

void lane_add(lane *own, const kernel_set *kernels, float hot_scale, float cold_scale) {
    sparse_row hot = hot_entries(own);
    kernels->add_float(&hot, hot_scale, own->hot);
    float *change = own->log_change + own->log_length;
    for (int64_t k = 0; k < own->cold_length; k++)
        change[k] = own->hot_value ? cold_scale * change[k] : cold_scale;
    own->log_length += own->cold_length;
}
