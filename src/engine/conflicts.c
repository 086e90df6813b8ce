#include "engine/conflicts.h"

#include <string.h>

conflict_finder conflicts_start(const sparse_rows *rows, const int32_t *hot_slot, int most_rows,
                                arena *memory) {
    return (conflict_finder){.rows = rows,
                             .hot_slot = hot_slot,
                             .root = ARENA_ARRAY(memory, int32_t, most_rows),
                             .size = ARENA_ARRAY(memory, int32_t, most_rows),
                             .holder = ARENA_ARRAY(memory, uint32_t, rows->column_count)};
}

static int32_t find_root(int32_t *root, int32_t at) {
    while (root[at] != at)
        at = root[at] = root[root[at]];
    return at;
}

static void join(int32_t *root, int32_t first, int32_t second) {
    first = find_root(root, first);
    second = find_root(root, second);
    if (first < second)
        root[second] = first;
    else
        root[first] = second;
}

static void join_to_earlier(const conflict_finder *finder, int64_t row, int32_t position) {
    const sparse_rows *rows = finder->rows;
    uint32_t first_stamp = finder->rows_seen + 1;
    for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++) {
        uint32_t feature = rows->column[k];
        if (finder->hot_slot && finder->hot_slot[feature] >= 0)
            continue;
        if (finder->holder[feature] >= first_stamp)
            join(finder->root, position, (int32_t)(finder->holder[feature] - first_stamp));
        finder->holder[feature] = first_stamp + position;
    }
}

int conflicts_find(conflict_finder *finder, const int64_t *batch, int count) {
    if (finder->rows_seen >= UINT32_MAX - count) {
        memset(finder->holder, 0, finder->rows->column_count * sizeof *finder->holder);
        finder->rows_seen = 0;
    }
    for (int32_t position = 0; position < count; position++) {
        finder->root[position] = position;
        finder->size[position] = 0;
        join_to_earlier(finder, batch[position], position);
    }
    finder->rows_seen += count;
    int components = 0;
    for (int32_t position = 0; position < count; position++) {
        finder->root[position] = find_root(finder->root, position);
        components += finder->size[finder->root[position]]++ == 0;
    }
    return components;
}

int64_t *conflicts_count_holders(const sparse_rows *rows, arena *memory) {
    int64_t *holders = ARENA_ARRAY(memory, int64_t, rows->column_count);
    for (int64_t k = 0; holders && k < rows_nonzeros(rows); k++)
        holders[rows->column[k]]++;
    return holders;
}

static double chance_both_hold(const sparse_rows *rows, int64_t holders) {
    double count = (double)rows->count;
    return holders < 2 ? 0 : (double)holders * (double)(holders - 1) / (count * (count - 1));
}

double conflicts_density(const sparse_rows *rows, const int64_t *holders) {
    double density = 0;
    for (int64_t j = 0; j < rows->column_count; j++)
        density += chance_both_hold(rows, holders[j]);
    return density;
}

int32_t conflicts_pick_hot(const sparse_rows *rows, const int64_t *holders, int batch_rows,
                           int32_t *hot_slot, arena *memory) {
    int32_t *features_with = ARENA_ARRAY(memory, int32_t, rows->count + 1);
    if (!features_with)
        return 0;
    for (int64_t j = 0; j < rows->column_count; j++)
        features_with[holders[j]]++;
    int64_t least_hot = 0;
    for (double expected = 0; least_hot <= rows->count; least_hot++) {
        expected += (batch_rows - 1) * chance_both_hold(rows, least_hot) * features_with[least_hot];
        if (expected > 1)
            break;
    }
    int32_t slots = 0;
    for (int64_t j = 0; j < rows->column_count; j++)
        hot_slot[j] = holders[j] >= least_hot ? slots++ : -1;
    return slots;
}
