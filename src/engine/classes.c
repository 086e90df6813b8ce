#include "engine/classes.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "base/search.h"
#include "numa/machine.h"
#include "ranks/union.h"

#include <math.h>
#include <string.h>

/* Ascending, with room for one more than the limit. */
typedef struct {
    double *label;
    int64_t count;
    bool fractional;
} label_set;

typedef struct {
    const passel_data *data;
    const double *weights;
    label_set *sets;
    int set_count;
} label_search;

static bool is_refused(const label_set *set) {
    return set->count > MAX_CLASSES || (set->count > 2 && set->fractional);
}

static void insert_labels(label_set *set, const double *label, const double *weights, span part) {
    for (int64_t i = part.begin; i < part.end && !is_refused(set); i++) {
        if (weights && weights[i] == 0)
            continue;
        int64_t at = labels_below(set->label, set->count, label[i]);
        if (at < set->count && set->label[at] == label[i])
            continue;
        memmove(set->label + at + 1, set->label + at, (set->count++ - at) * sizeof *label);
        set->label[at] = label[i] + 0.0; /* -0 and 0 are one label */
        set->fractional |= label[i] != floor(label[i]);
    }
}

static void search_part(void *context, int worker) {
    const label_search *search = context;
    span rows = span_part((span){0, search->data->rows.count}, worker, search->set_count);
    label_set own = search->sets[worker];
    insert_labels(&own, search->data->label, search->weights, rows);
    search->sets[worker] = own;
}

/* A whole number that sorts as the label does. The mapping is its own inverse. */
static int64_t flip_negative(int64_t bits) {
    return bits < 0 ? bits ^ INT64_MAX : bits;
}

/* `keys` has room for the set's labels. */
static void add_other_ranks(rank_set *ranks, label_set *set, int64_t *keys) {
    int64_t count = set->count;
    memcpy(keys, set->label, count * sizeof *keys);
    for (int64_t k = 0; k < count; k++)
        keys[k] = flip_negative(keys[k]);
    const int64_t *all = union_of_keys(ranks, keys, &count);
    *set = (label_set){set->label};
    for (int64_t k = 0; k < count; k++) {
        double label = 0;
        memcpy(&label, &(int64_t){flip_negative(all[k])}, sizeof label);
        insert_labels(set, &label, NULL, (span){0, 1});
    }
}

static passel_status judge_labels(const passel_data *data, bool weighted, const label_set *set,
                                  passel_error *error) {
    const char *name = data->name;
    const int64_t rows = data->rows.count + data->rows_elsewhere;
    if (set->count == 1)
        return FAIL(
            error, PASSEL_BAD_DATA,
            "%s: every row%s has the label %.15g; a classifier needs more than a single class",
            name, weighted ? " with a weight above 0" : "", set->label[0]);
    if (set->fractional && set->count > 2)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: there are more than two labels and not all are whole numbers, so they are "
                    "not classes; regression needs --loss squared",
                    name);
    if (set->count > MAX_CLASSES)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: more than %d classes, the limit; regression needs --loss squared", name,
                    MAX_CLASSES);
    if (set->count > MAX_LONE_CLASSES && 2 * set->count > rows)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: %lld labels in %lld rows; more than %d classes need two rows each, on "
                    "average, and regression needs --loss squared",
                    name, (long long)set->count, (long long)rows, MAX_LONE_CLASSES);
    return PASSEL_OK;
}

passel_status classes_find(const team *workers, const passel_data *data, const double *weights,
                           arena *memory, const double **labels, int64_t *count,
                           passel_error *error) {
    label_search search = {data, weights, ARENA_ARRAY(memory, label_set, workers->worker_count),
                           workers->worker_count};
    /* A worker's rows bound its labels; the first set takes in all the others. */
    int64_t most = min_of(data->rows.count + data->rows_elsewhere, MAX_CLASSES) + 1;
    rank_set *ranks = workers->machine->ranks;
    int64_t *keys = ARENA_ARRAY(memory, int64_t, ranks ? most : 0);
    arena_slab room =
        arena_take_slab(memory, search.set_count - 1,
                        min_of(most, data->rows.count / search.set_count + 1), sizeof(double));
    for (int k = 0; k < search.set_count && !memory->failed; k++)
        search.sets[k].label = k == 0 ? ARENA_ARRAY(memory, double, most) : arena_part(room, k - 1);
    if (memory->failed)
        return FAIL_NO_MEMORY(error);
    team_run(workers, search_part, &search);
    label_set *all = search.sets;
    for (int k = 1; k < search.set_count; k++)
        insert_labels(all, search.sets[k].label, NULL, (span){0, search.sets[k].count});
    if (ranks)
        add_other_ranks(ranks, all, keys);
    *labels = all->label;
    *count = all->count;
    return judge_labels(data, weights != NULL, all, error);
}
