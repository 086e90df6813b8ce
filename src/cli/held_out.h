/* The rows of --test, and how a model in training scores on them. */
#ifndef PASSEL_CLI_HELD_OUT_H
#define PASSEL_CLI_HELD_OUT_H

#include "passel.h"

#include <stdio.h>

/* Starts as {0}. Close it whatever happens. */
typedef struct {
    passel_machine *machine; /* of this process alone, also among ranks */
    passel_data *data;
    passel_scores scores; /* the latest */
    double seconds;       /* spent on scoring */
    passel_error failure; /* of scoring, for held_out_finish to report */
} held_out;

passel_status held_out_open(held_out *test, const passel_files *files, int threads,
                            passel_error *error);
/* Whether `scores` are now this model's. */
bool held_out_score(held_out *test, const passel_model *model);
/* The trace's further columns, each after a comma. An undefined metric's is empty, and all are
 * without `scores`. */
void held_out_put_header(bool regression, FILE *trace);
void held_out_put_row(bool regression, const passel_scores *scores, FILE *trace);
/* Scores the final model, and warns of labels and features that it lacks. */
passel_status held_out_finish(held_out *test, const passel_model *model, passel_scores *scores,
                              passel_error *error);
void held_out_close(held_out *test);

#endif
