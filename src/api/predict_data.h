/* Scores a model on rows that are in memory. */
#ifndef PASSEL_API_PREDICT_DATA_H
#define PASSEL_API_PREDICT_DATA_H

#include "io/data.h"
#include "io/model.h"

typedef struct {
    const passel_data *data;
    const int64_t *rows; /* NULL for the first `count` */
    int64_t count;
    const double *weights; /* NULL, or one for each row of the data */
    bool with_auc;         /* which takes a sort */
    bool every_digit;      /* which the data keeps; otherwise the values are those of training */
} row_selection;

/* The model has the data's own feature table. Counts no nonzeros. */
passel_status score_rows(const team *workers, const passel_model *model,
                         const row_selection *selection, passel_scores *scores,
                         passel_error *error);

#endif
