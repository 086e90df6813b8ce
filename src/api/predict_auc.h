/* The area under the ROC curve of a stream of scores, in memory that hardly grows.
 *
 * It is exact until one side has more scores than fit. A full level is then sorted and thinned:
 * the middle one of every 16 scores moves up a level, where it counts 16 times. Each level in use
 * beyond the first moves a rank by at most 8 / capacity of the rows. */
#ifndef PASSEL_API_PREDICT_AUC_H
#define PASSEL_API_PREDICT_AUC_H

#include "io/buffer.h"
#include "numa/team.h"

enum { AUC_THINNING = 16, AUC_LEVELS = 16 };

typedef struct {
    uint64_t *keys; /* in the order of the scores */
    int64_t count, room;
} auc_level;

typedef struct {
    double score;
    double weight; /* negated for a negative row */
} auc_weighted_row;

/* Starts as {0}. Its rows all have weights, or none has. */
typedef struct {
    auc_level sides[2][AUC_LEVELS]; /* negative rows, then positive */
    auc_weighted_row *weighted;
    int64_t weighted_count, weighted_room;
} auc_curve;

/* What curves share. */
typedef struct {
    const team *workers;
    int64_t capacity; /* of a level; a multiple of AUC_THINNING */
    buffer scratch;
    bool thinned;
    bool out_of_memory;
} auc_context;

void auc_add(auc_context *context, auc_curve *curve, double score, bool positive);
/* Keeps every score. The weight is above 0. */
void auc_add_weighted(auc_context *context, auc_curve *curve, double score, bool positive,
                      double weight);
/* A tie counts half. NaN without both sides. */
double auc_area(auc_context *context, auc_curve *curve);
void auc_release(auc_curve *curve);

#endif
