/* Relaxed loads and stores cost what plain ones do; an atomic add costs ten times more. */
#include "solvers/kernels.h"

static inline float load_relaxed(const float *from) {
    float value;
    __atomic_load(from, &value, __ATOMIC_RELAXED);
    return value;
}

float dot_shared(const sparse_row *row, const float *vector) {
    float sum = 0;
    for (int64_t k = 0; k < row->length; k++)
        sum += load_relaxed(vector + row->column[k]) * row_value(row, k);
    return sum;
}

void add_shared(const sparse_row *row, float scale, float *vector) {
    sparse_row own = *row;
    for (int64_t k = 0; k < own.length; k++) {
        float *weight = vector + own.column[k];
        float updated = load_relaxed(weight) + scale * row_value(&own, k);
        __atomic_store(weight, &updated, __ATOMIC_RELAXED);
    }
}
