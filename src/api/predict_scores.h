/* Tallies predictions against labels, in file order, so that no sum depends on the threads. */
#ifndef PASSEL_API_PREDICT_SCORES_H
#define PASSEL_API_PREDICT_SCORES_H

#include "api/predict_auc.h"
#include "io/model.h"

enum { UNKNOWN_CLASS = -1 };

typedef struct {
    int32_t actual, predicted; /* classes */
    double loss;
} verdict;

typedef struct {
    const passel_model *model;
    int64_t rows, correct;
    int64_t *class_rows;
    double loss;
    auc_curve *curves; /* one for each of the model's vectors */
    auc_context ranking;
    arena memory;
} tally;

/* False without memory. Release the tally either way. */
bool tally_start(tally *totals, const team *workers, const passel_model *model);
/* `ranks` has one score for each vector. Afterwards check `ranking.out_of_memory`. */
void tally_add(tally *totals, verdict row, const double *ranks);
/* Fills in the metrics, given the count of unknown labels. False without memory. */
bool tally_finish(tally *totals, passel_scores *scores);
void tally_release(tally *totals);

#endif
