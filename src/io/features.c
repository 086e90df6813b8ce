#include "io/features.h"

#include "base/error.h"

#include <stdlib.h>

feature_table *features_create(int64_t count) {
    feature_table *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    table->count = count;
    atomic_init(&table->owners, 1);
    table->index = ARENA_ARRAY(&table->memory, int64_t, count);
    if (table->index)
        return table;
    features_release(table);
    return NULL;
}

feature_table *features_share(feature_table *table) {
    atomic_fetch_add(&table->owners, 1);
    return table;
}

void features_release(feature_table *table) {
    if (!table || atomic_fetch_sub(&table->owners, 1) > 1)
        return;
    arena_release(&table->memory);
    free(table);
}

passel_indices features_range(const feature_table *table) {
    return table->count ? (passel_indices){table->index[0], table->index[table->count - 1]}
                        : (passel_indices){0, -1};
}

passel_status features_check_columns(const feature_table *table, const char *owner,
                                     int64_t first_index, int64_t columns, passel_error *error) {
    const passel_indices range = features_range(table);
    if (first_index < 0 || columns < 0)
        return FAIL(error, PASSEL_BAD_USAGE, "the first index and the columns cannot be negative");
    if (table->count && range.least < first_index)
        return FAIL(error, PASSEL_BAD_DATA, "%s has the index %lld, but was to count from %lld",
                    owner, (long long)range.least, (long long)first_index);
    if (table->count && range.largest - first_index >= columns)
        return FAIL(error, PASSEL_BAD_DATA, "%s has the index %lld, beyond %lld features", owner,
                    (long long)range.largest, (long long)columns);
    return PASSEL_OK;
}
