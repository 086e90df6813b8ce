#include "engine/conflicts.h"
#include "toy.h"

#include <criterion/criterion.h>

enum { BATCH = 24, ROWS = 10 * BATCH };

static bool share_a_cold_feature(const conflict_finder *finder, int64_t first, int64_t second) {
    const sparse_rows *rows = finder->rows;
    for (int64_t a = rows->start[first]; a < rows->start[first + 1]; a++)
        for (int64_t b = rows->start[second]; b < rows->start[second + 1]; b++)
            if (rows->column[a] == rows->column[b] &&
                !(finder->hot_slot && finder->hot_slot[rows->column[a]] >= 0))
                return true;
    return false;
}

/* Against labels that spread along the conflicts until nothing changes. */
static void check_batch(conflict_finder *finder, const int64_t *batch) {
    int label[BATCH], size[BATCH] = {0}, components = 0;
    for (int k = 0; k < BATCH; k++)
        label[k] = k;
    for (int step = 0; step < BATCH * BATCH * BATCH; step++) {
        int a = step % BATCH, b = step / BATCH % BATCH;
        if (label[b] < label[a] && share_a_cold_feature(finder, batch[a], batch[b]))
            label[a] = label[b];
    }
    for (int k = 0; k < BATCH; k++)
        components += size[label[k]]++ == 0;
    cr_assert_eq(conflicts_find(finder, batch, BATCH), components);
    cr_assert_arr_eq(finder->root, label, sizeof label);
    cr_assert_arr_eq(finder->size, size, sizeof size);
}

Test(conflicts, components_match_a_search_of_all_pairs) {
    for (int seed = 0; seed < 12; seed++) {
        toy made = toy_make((toy_recipe){seed, ROWS, 48, 0.01 * (1 + seed)});
        const sparse_rows *rows = &made.data.rows;
        int32_t hot_slot[48];
        conflicts_pick_hot(rows, conflicts_count_holders(rows, &made.memory), BATCH, hot_slot,
                           &made.memory);
        conflict_finder finder =
            conflicts_start(rows, seed % 2 ? hot_slot : NULL, BATCH, &made.memory);
        finder.rows_seen = UINT32_MAX - 3 * BATCH; /* the stamps run out on the way */
        for (int64_t first = 0, batch[BATCH]; first < ROWS / BATCH; first++) {
            for (int k = 0; k < BATCH; k++)
                batch[k] = first + k * ROWS / BATCH;
            check_batch(&finder, batch);
        }
        toy_free(&made);
    }
}

Test(conflicts, only_the_features_that_would_join_a_batch_are_hot) {
    const float values[] = {1, 1, 0, 1, 1, 0, 1, 0, 1, 1, 0, 0};
    toy made = toy_from_dense(4, 3, values, (const double[]){0, 1, 0, 1});
    const int64_t *holders = conflicts_count_holders(&made.data.rows, &made.memory);
    cr_assert_float_eq(conflicts_density(&made.data.rows, holders), 1 + 1.0 / 6, 1e-12);
    int32_t hot_slot[3];
    cr_assert_eq(conflicts_pick_hot(&made.data.rows, holders, 4, hot_slot, &made.memory), 1);
    cr_assert(hot_slot[0] == 0 && hot_slot[1] == -1 && hot_slot[2] == -1);
    toy_free(&made);
}
