#include "cli/held_out.h"

#include "cli/scores.h"

#include <math.h>

passel_status held_out_open(held_out *test, const char *path, int threads, passel_error *error) {
    test->path = path;
    if (passel_machine_open(NULL, threads, &test->machine, error))
        return error->status;
    return passel_data_read(test->machine, path, &test->data, error);
}

bool held_out_score(held_out *test, const passel_model *model) {
    double start = cli_seconds();
    bool failed = test->failure.status || passel_score(test->machine, model, test->data, NULL,
                                                       &test->scores, &test->failure);
    test->seconds += cli_seconds() - start;
    return !failed;
}

void held_out_put_header(const held_out *test, FILE *trace) {
    fputs(test->regression ? ",test_rmse,test_r2" : ",test_accuracy,test_log_loss,test_auc", trace);
}

void held_out_put_row(const held_out *test, bool scored, FILE *trace) {
    const passel_scores *scores = &test->scores;
    const double of_values[] = {scores->rmse, scores->r2};
    const double of_classes[] = {scores->accuracy, scores->log_loss, scores->auc};
    for (int i = 0; i < (test->regression ? 2 : 3); i++) {
        double metric = (test->regression ? of_values : of_classes)[i];
        fputc(',', trace);
        if (scored && !isnan(metric))
            fprintf(trace, "%.17g", metric);
    }
}

passel_status held_out_finish(held_out *test, const passel_model *model, passel_scores *scores,
                              passel_error *error) {
    if (!held_out_score(test, model)) {
        *error = test->failure;
        return error->status;
    }
    *scores = test->scores;
    scores_warn(test->path, model, scores, false);
    return PASSEL_OK;
}

void held_out_close(held_out *test) {
    passel_data_free(test->data);
    passel_machine_free(test->machine);
}
