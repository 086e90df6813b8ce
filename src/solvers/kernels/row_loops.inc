/* The dot product and the update for one precision. The including file defines REAL, NAMED(name),
 * LANES, and for these lanes: NAMED(lanes), NAMED(widen), NAMED(gather), NAMED(scatter_add),
 * NAMED(multiply_add) and NAMED(total). `ones` is constant at each call, so each is compiled twice.
 */

KERNEL_INLINE NAMED(lanes) NAMED(values)(const sparse_row *row, int64_t k, bool ones) {
    return ones ? (NAMED(lanes)){0} + 1 : (NAMED(lanes))NAMED(widen)(row->value + k);
}

KERNEL_INLINE NAMED(lanes) NAMED(load)(const REAL *from) {
    NAMED(lanes) loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

KERNEL_INLINE NAMED(lanes) NAMED(dot_step)(const sparse_row *row, int64_t k, const REAL *vector,
                                           bool ones, bool dense, NAMED(lanes) sum) {
    NAMED(lanes)
    weights = dense ? NAMED(load)(vector + row->column[0] + k)
                    : (NAMED(lanes))NAMED(gather)(vector, row->column + k);
    if (ones)
        return sum + weights;
    return NAMED(multiply_add)(weights, NAMED(values)(row, k, ones), sum);
}

KERNEL_INLINE REAL NAMED(dot_as)(sparse_row row, const REAL *vector, bool ones, bool dense) {
    NAMED(lanes) even = {0}, odd = {0};
    int64_t k = 0;
    for (; k + LANES + LANES <= row.length; k += LANES + LANES) {
        __builtin_prefetch(row.column + k + PREFETCH_AHEAD, 0, 2);
        if (!ones)
            __builtin_prefetch(row.value + k + PREFETCH_AHEAD, 0, 2);
        even = NAMED(dot_step)(&row, k, vector, ones, dense, even);
        odd = NAMED(dot_step)(&row, k + LANES, vector, ones, dense, odd);
    }
    if (k + LANES <= row.length) {
        even = NAMED(dot_step)(&row, k, vector, ones, dense, even);
        k += LANES;
    }
    REAL tail = 0;
    for (; k < row.length; k++)
        tail += vector[row.column[k]] * (ones ? 1 : (REAL)row.value[k]);
    return NAMED(total)(even + odd) + tail;
}

KERNEL_INLINE void NAMED(add_as)(sparse_row row, REAL scale, REAL *vector, bool ones, bool dense) {
    int64_t k = 0;
    for (; k + LANES <= row.length; k += LANES) {
        NAMED(lanes) change = NAMED(values)(&row, k, ones) * scale;
        if (dense) {
            change += NAMED(load)(vector + row.column[0] + k);
            memcpy(vector + row.column[0] + k, &change, sizeof change);
        } else {
            NAMED(scatter_add)(vector, row.column + k, change);
        }
    }
    for (; k < row.length; k++)
        vector[row.column[k]] += scale * (ones ? 1 : (REAL)row.value[k]);
}

KERNEL_INLINE REAL NAMED(dot_any)(sparse_row row, const REAL *vector, bool ones) {
    return !ones && has_no_gaps(&row) ? NAMED(dot_as)(row, vector, false, true)
                                      : NAMED(dot_as)(row, vector, ones, false);
}

KERNEL_INLINE void NAMED(add_any)(sparse_row row, REAL scale, REAL *vector, bool ones) {
    if (!ones && has_no_gaps(&row))
        NAMED(add_as)(row, scale, vector, false, true);
    else
        NAMED(add_as)(row, scale, vector, ones, false);
}

static REAL NAMED(dot)(const sparse_row *row, const REAL *vector) {
    return row->value ? NAMED(dot_any)(*row, vector, false) : NAMED(dot_any)(*row, vector, true);
}

static void NAMED(add)(const sparse_row *row, REAL scale, REAL *vector) {
    if (row->value)
        NAMED(add_any)(*row, scale, vector, false);
    else
        NAMED(add_any)(*row, scale, vector, true);
}
