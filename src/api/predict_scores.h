/* Tallies predictions against labels, in file order, so that no sum depends on the threads. */
#ifndef PASSEL_API_PREDICT_SCORES_H
#define PASSEL_API_PREDICT_SCORES_H

#include "api/predict_auc.h"
#include "api/predict_row.h"

typedef enum { AUC_NONE, AUC_PLAIN, AUC_WEIGHTED } auc_mode;

/* Every sum is weighted. */
typedef struct {
    const passel_model *model;
    double rows, correct, loss;
    double *class_rows;
    double label_mean, label_squares; /* about the mean, by Welford's updates */
    auc_mode mode;
    auc_curve *curves; /* one for each of the model's vectors */
    auc_context ranking;
    arena memory;
} tally;

/* False without memory. Release the tally either way. */
bool tally_start(tally *totals, const team *workers, const passel_model *model, auc_mode mode);
/* Notes an unknown label in `scores`. Afterwards check `ranking.out_of_memory`. */
void tally_add(tally *totals, const verdict *row, const double *ranks, double weight, int64_t line,
               passel_scores *scores);
/* Fills in the metrics. False without memory. */
bool tally_finish(tally *totals, passel_scores *scores);
void tally_release(tally *totals);

#endif
