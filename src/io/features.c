#include "io/features.h"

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
