/* What a model says of one row. */
#ifndef PASSEL_API_PREDICT_ROW_H
#define PASSEL_API_PREDICT_ROW_H

#include "io/batch.h"
#include "io/model.h"

/* One margin for each class, from entries that are indexed by column; of two classes, the smaller
 * gets the opposite of the larger's. Returns the first class with the largest margin. */
int32_t predict_margins(const passel_model *model, const batch_entry *entries, int64_t count,
                        double *margins);
/* Each margin's sigmoid, scaled to sum to 1. Returns log(sigmoid / probability). */
double predict_probabilities(const double *margins, int64_t count, int32_t best,
                             double *probabilities);
/* -log(probability), finite also where the probability underflows. */
double predict_loss(double margin, double log_scale);

#endif
