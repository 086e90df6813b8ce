#include "api/predict_auc.h"

#include "base/numbers.h"
#include "io/sort.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static uint64_t key_of(double score) {
    uint64_t bits;
    score += 0.0; /* -0 ties with 0 */
    memcpy(&bits, &score, sizeof bits);
    return bits >> 63 ? ~bits : bits | 1ULL << 63;
}

static void append(auc_context *context, auc_level *level, uint64_t key) {
    if (level->count == level->room) {
        int64_t room = min_of(2 * level->room + AUC_THINNING, context->capacity);
        uint64_t *keys = realloc(level->keys, room * sizeof *keys);
        if (!keys) {
            context->out_of_memory = true;
            return;
        }
        *level = (auc_level){keys, level->count, room};
    }
    level->keys[level->count++] = key;
}

static void sort_level(auc_context *context, const auc_level *level) {
    if (!BUFFER_RESERVE(&context->scratch, uint64_t, level->count) ||
        !sort_keys_in_parallel(context->workers, level->keys, context->scratch.data, level->count))
        context->out_of_memory = true;
}

/* Empties the first level. The full ones above it go first, to make room. */
static void thin(auc_context *context, auc_level *levels) {
    int full = 0;
    while (levels[full + 1].count == context->capacity)
        full++;
    for (; full >= 0; full--) {
        auc_level *level = &levels[full];
        sort_level(context, level);
        /* A run has two middles; taking them in turn leaves no bias. */
        for (int64_t run = 0; run < level->count / AUC_THINNING; run++)
            append(context, level + 1,
                   level->keys[run * AUC_THINNING + AUC_THINNING / 2 - run % 2]);
        level->count = 0;
    }
    context->thinned = true;
}

void auc_add(auc_context *context, auc_curve *curve, double score, bool positive) {
    auc_level *levels = curve->sides[positive];
    if (levels->count == context->capacity)
        thin(context, levels);
    append(context, levels, key_of(score));
}

/* The pairs in which the positive scores higher, and half of the ties. */
static double ordered_pairs(const auc_level *negatives, const auc_level *positives) {
    int64_t below = 0, not_above = 0, twice = 0;
    for (int64_t i = 0; i < positives->count; i++) {
        while (below < negatives->count && negatives->keys[below] < positives->keys[i])
            below++;
        while (not_above < negatives->count && negatives->keys[not_above] <= positives->keys[i])
            not_above++;
        twice += below + not_above;
    }
    return (double)twice / 2;
}

void auc_add_weighted(auc_context *context, auc_curve *curve, double score, bool positive,
                      double weight) {
    if (curve->weighted_count == curve->weighted_room) {
        int64_t room = 2 * curve->weighted_room + AUC_THINNING;
        auc_weighted_row *grown = reallocarray(curve->weighted, room, sizeof *grown);
        if (!grown) {
            context->out_of_memory = true;
            return;
        }
        curve->weighted = grown;
        curve->weighted_room = room;
    }
    curve->weighted[curve->weighted_count++] =
        (auc_weighted_row){score, positive ? weight : -weight};
}

static int by_score(const void *left, const void *right) {
    const auc_weighted_row *a = left, *b = right;
    return (a->score > b->score) - (a->score < b->score);
}

static double weighted_area(auc_weighted_row *rows, int64_t count) {
    qsort(rows, count, sizeof *rows, by_score);
    double ordered = 0, negatives = 0, positives = 0;
    for (int64_t i = 0; i < count;) {
        double tied[2] = {0, 0};
        do
            tied[rows[i].weight > 0] += fabs(rows[i].weight);
        while (++i < count && rows[i].score == rows[i - 1].score);
        ordered += tied[1] * (negatives + tied[0] / 2);
        negatives += tied[0];
        positives += tied[1];
    }
    return negatives > 0 && positives > 0 ? ordered / negatives / positives : NAN;
}

double auc_area(auc_context *context, auc_curve *curve) {
    if (curve->weighted)
        return weighted_area(curve->weighted, curve->weighted_count);
    for (int side = 0; side < 2; side++)
        for (int level = 0; level < AUC_LEVELS; level++)
            sort_level(context, &curve->sides[side][level]);
    double ordered = 0, pairs = 0;
    for (int i = 0; i < AUC_LEVELS; i++) {
        for (int j = 0; j < AUC_LEVELS && curve->sides[0][i].count; j++) {
            const auc_level *negatives = &curve->sides[0][i], *positives = &curve->sides[1][j];
            double weight = pow(AUC_THINNING, i + j);
            ordered += weight * ordered_pairs(negatives, positives);
            pairs += weight * (double)(negatives->count * positives->count);
        }
    }
    return pairs > 0 ? ordered / pairs : NAN;
}

void auc_release(auc_curve *curve) {
    free(curve->weighted);
    for (int side = 0; side < 2; side++)
        for (int level = 0; level < AUC_LEVELS; level++)
            free(curve->sides[side][level].keys);
}
