#include "io/row_subset.h"

row_remainders remainders_of_rows(const sparse_rows *rows, const int64_t *source, int64_t count,
                                  arena *memory) {
    const row_remainders *all = &rows->remainders;
    if (!all->start)
        return *all;
    int64_t *start = ARENA_ARRAY(memory, int64_t, count + 1);
    uint32_t *column = ARENA_ARRAY(memory, uint32_t, rows_remainder_count(rows));
    double *value = ARENA_ARRAY(memory, double, rows_remainder_count(rows));
    for (int64_t i = 0, at = 0; i < count && !memory->failed; i++) {
        for (int64_t k = all->start[source[i]]; k < all->start[source[i] + 1]; k++, at++) {
            column[at] = all->column[k];
            value[at] = all->value[k];
        }
        start[i + 1] = at;
    }
    return (row_remainders){start, column, value};
}
