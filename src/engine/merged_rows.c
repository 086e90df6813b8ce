#include "engine/merged_rows.h"

#include "base/numbers.h"
#include "engine/presets.h"
#include "io/row_subset.h"
#include "solvers/kernels.h"
#include "solvers/remainder_loops.h"

#include <stdlib.h>
#include <xxhash.h>

enum { MOST_ROWS = 256, MOST_NONZEROS = 1 << 16 };

typedef struct {
    XXH128_hash_t features; /* wide enough to stand for them */
    double label;
    int64_t row;
    double weight;
} row_key;

bool merged_rows_suit(const passel_data *data, const passel_options *options) {
    bool own_rule = is_auto(options->rule) || is_named(options->rule, "proximal");
    return data->rows.count <= MOST_ROWS && rows_nonzeros(&data->rows) <= MOST_NONZEROS &&
           own_rule && is_auto(options->schedule) && is_auto(options->exchange) &&
           !options->shard_by_label;
}

static XXH128_hash_t hash_row(const passel_data *data, int64_t i) {
    const sparse_row row = row_at(&data->rows, i);
    const remainder_row rest = remainders_at(&data->rows, i);
    const XXH128_hash_t parts[] = {
        XXH3_128bits(row.column, row.length * sizeof *row.column),
        XXH3_128bits(row.value, row.value ? row.length * sizeof *row.value : 0),
        XXH3_128bits(rest.column, rest.length * sizeof *rest.column),
        XXH3_128bits(rest.value, rest.length * sizeof *rest.value)};
    return XXH3_128bits(parts, rest.length ? sizeof parts : sizeof parts / 2);
}

/* The labels count only by their order, so that 0/1 and -1/+1 give one model. */
static int by_content(const void *left, const void *right) {
    const row_key *a = left, *b = right;
    int order = XXH128_cmp(&a->features, &b->features);
    return order ? order : compare_doubles(&a->label, &b->label);
}

/* Returns the number of distinct rows. */
static int64_t list_distinct(const passel_data *data, const double *weights, row_key *keys) {
    int64_t listed = 0, distinct = 0;
    for (int64_t i = 0; i < data->rows.count; i++)
        if (!weights || weights[i] > 0)
            keys[listed++] =
                (row_key){hash_row(data, i), data->label[i], i, weights ? weights[i] : 1};
    qsort(keys, listed, sizeof *keys, by_content);
    for (int64_t k = 0; k < listed; k++) {
        if (distinct > 0 && by_content(&keys[distinct - 1], &keys[k]) == 0)
            keys[distinct - 1].weight += keys[k].weight;
        else
            keys[distinct++] = keys[k];
    }
    return distinct;
}

void merge_rows(passel_data *data, double **weights, arena *memory) {
    row_key keys[MOST_ROWS];
    const int64_t count = list_distinct(data, *weights, keys);
    const int64_t room = rows_nonzeros(&data->rows) + BUFFER_SLACK;
    int64_t *start = ARENA_ARRAY(memory, int64_t, count + BUFFER_SLACK);
    double *label = ARENA_ARRAY(memory, double, count + BUFFER_SLACK);
    double *weight = ARENA_ARRAY(memory, double, count);
    uint32_t *column = ARENA_ARRAY(memory, uint32_t, room);
    float *value = data->rows.value ? ARENA_ARRAY(memory, float, room) : NULL;
    if (memory->failed || count == 0)
        return;
    *weights = NULL;
    int64_t chosen[MOST_ROWS];
    for (int64_t i = 0; i < count; i++) {
        const sparse_row row = row_at(&data->rows, keys[i].row);
        memcpy(column + start[i], row.column, row.length * sizeof *column);
        if (value)
            memcpy(value + start[i], row.value, row.length * sizeof *value);
        start[i + 1] = start[i] + row.length;
        chosen[i] = keys[i].row;
        label[i] = keys[i].label;
        weight[i] = keys[i].weight;
        *weights = weight[i] == 1 ? *weights : weight;
    }
    data->rows = (sparse_rows){count, data->rows.column_count,
                               start, column,
                               value, remainders_of_rows(&data->rows, chosen, count, memory)};
    data->label = label;
}
