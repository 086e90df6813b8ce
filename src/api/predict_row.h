/* What a model says of one row. */
#ifndef PASSEL_API_PREDICT_ROW_H
#define PASSEL_API_PREDICT_ROW_H

#include "io/model.h"

enum { UNKNOWN_CLASS = -1 };

typedef struct {
    double label; /* or the value, in regression */
    int32_t best; /* the label's class */
    /* For each class. Of two, the smaller's margin is the opposite of the larger's. */
    double *margins, *probabilities;
    bool has_probabilities;
    double log_scale; /* log(sigmoid / probability) */
} prediction;

typedef struct {
    int32_t actual, predicted; /* classes */
    double label;
    double loss; /* -log(probability of the label), or the squared error */
} verdict;

/* The numbers that a prediction needs. */
static inline int64_t predict_room(const passel_model *model) {
    return 2 * model->class_count + 1;
}

/* Refuses a model that gives no probabilities. */
passel_status predict_check_probabilities(const passel_model *model, passel_error *error);
/* Each margin's sigmoid, scaled to sum to 1. Returns log(sigmoid / probability). */
double predict_probabilities(const double *margins, int64_t count, int32_t best,
                             double *probabilities);
/* `room` starts with the row's dot product with each vector, and then holds the prediction's
 * arrays. */
prediction predict_from_dots(const passel_model *model, double *room, bool probabilities);
/* Also gives one score for each vector, by which the AUC ranks rows. */
verdict predict_judge(const passel_model *model, prediction *said, double label, double *ranks);

#endif
