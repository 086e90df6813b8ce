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
    REAL *run = dense ? vector + row.column[0] : vector;
    const int64_t run_length = dense ? row.length : 0;
#pragma GCC unroll 4
    for (; k + LANES <= run_length; k += LANES) {
        NAMED(lanes)
        sum = NAMED(multiply_add)(NAMED(values)(&row, k, ones), (NAMED(lanes)){0} + scale,
                                  NAMED(load)(run + k));
        memcpy(run + k, &sum, sizeof sum);
    }
    for (; !dense && k + LANES <= row.length; k += LANES)
        NAMED(scatter_add)(vector, row.column + k, NAMED(values)(&row, k, ones) * scale);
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

/* Turns row `i` into one with every column, held in `filled`. Returns its product with `vector`, if
 * there is one, which costs little while the values are on their way from memory. Row `later` is
 * fetched meanwhile. */
KERNEL_INLINE REAL NAMED(fill_and_dot)(const row_masks *masks, const sparse_rows *rows, int64_t i,
                                       int64_t later, sparse_row *row, float *filled,
                                       const REAL *vector) {
    const uint64_t *words = masks->bits + i * masks->words;
    const float *value = row->value;
    NAMED(lanes) sums[4] = {0};
    int64_t whole = masks->columns / 64 * 64;
    sparse_row ahead = row_at(rows, later);
    uint32_t stride = (uint32_t)ahead.length / (uint32_t)max_of(1, whole / 64) + 1;
    for (int64_t word = 0; word < masks->words + 7; word += 8)
        __builtin_prefetch(masks->bits + later * masks->words + word);
    __builtin_prefetch(ahead.value);
    for (int64_t first = 0; first < whole; first += 64) {
        for (int64_t line = 1; line <= 4; line++)
            __builtin_prefetch(ahead.value + first / 64 * stride + 16 * line);
        value = fill_word(words++, value, filled + first);
#pragma GCC unroll 16
        for (int k = 0; vector && k < 64 / LANES; k++)
            sums[k % 4] = NAMED(multiply_add)(
                NAMED(load)(vector + first + k * LANES),
                (NAMED(lanes))NAMED(widen)(filled + first + k * LANES), sums[k % 4]);
    }
    if (whole < masks->columns)
        fill_word(words, value, filled + whole);
    *row = (sparse_row){masks->counting, filled, masks->columns};
    sparse_row tail = {masks->counting + whole, filled + whole, masks->columns - whole};
    return vector ? NAMED(total)((sums[0] + sums[1]) + (sums[2] + sums[3])) +
                        NAMED(dot_as)(tail, vector, false, true)
                  : 0;
}
