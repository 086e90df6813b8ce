/* A cross-validation under way. */
#ifndef PASSEL_VALIDATION_SEARCH_H
#define PASSEL_VALIDATION_SEARCH_H

#include "resume/checkpoint.h"
#include "validation/folds.h"
#include "validation/metrics.h"
#include "validation/track.h"

typedef struct {
    passel_validation shown; /* first, for passel_validation_free */
    passel_cv_step *steps;
    double *scores;
    arena memory;
} validation_result;

/* Where it stands in the step after those that are finished. */
typedef struct {
    int next_fold;
    bool aimed;  /* track_aim has been called for that fold */
    bool walked; /* no step is left */
} search_place;

typedef struct {
    const passel_machine *machine;
    const passel_options *options;
    const passel_cv_options *plan;
    const metric *measure;
    population all;
    fold_set folds;
    double first_c;
    int most_steps;
    search_place at;
    double *training_weights; /* the rows' own, while no fold is being trained */
    fold_track *tracks;       /* by fold */
    passel_model *best_start; /* of a fold, at the best C */
    checkpoint *book;         /* NULL without one, or once the search is cut short */
    double start_time, deadline;
    validation_result *result;
    arena memory;
} search;

#endif
