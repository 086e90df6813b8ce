/* What each row counts for: its own weight times its class's. */
#ifndef PASSEL_ENGINE_ROW_WEIGHTS_H
#define PASSEL_ENGINE_ROW_WEIGHTS_H

#include "io/data.h"
#include "numa/team.h"

/* Refuses class weights that are out of range, or given for regression. */
passel_status row_weights_check(const passel_options *options, passel_error *error);
/* The rows' weights times the listed class weights, in `memory`; NULL if no option weighs rows. */
passel_status row_weights_make(const team *workers, const passel_data *data,
                               const passel_options *options, arena *memory, double **weights,
                               passel_error *error);
/* Scales each class by the mean of the classes' counts over its own. `labels` are ascending, and a
 * row counts for its own weight. */
passel_status row_weights_balance(const team *workers, const passel_data *data,
                                  const passel_options *options, const double *labels,
                                  int64_t label_count, double *weights, passel_error *error);

#endif
