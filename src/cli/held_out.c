#include "cli/held_out.h"

#include "cli/scores.h"

#include <math.h>

passel_status held_out_open(held_out *test, const passel_files *files, int threads,
                            passel_error *error) {
    if (passel_machine_open(NULL, threads, &test->machine, error))
        return error->status;
    /* These rows need not show that a column is close, though the model relies on its digits. */
    passel_files exact = *files;
    exact.every_digit = true;
    return passel_data_read_files(test->machine, &exact, &test->data, error);
}

bool held_out_score(held_out *test, const passel_model *model) {
    double start = cli_seconds();
    bool failed = test->failure.status || passel_score(test->machine, model, test->data, NULL,
                                                       &test->scores, &test->failure);
    test->seconds += cli_seconds() - start;
    return !failed;
}

void held_out_put_header(bool regression, FILE *trace) {
    fputs(regression ? ",test_rmse,test_r2" : ",test_accuracy,test_log_loss,test_auc", trace);
}

static void put_metric(double metric, FILE *trace) {
    fputc(',', trace);
    if (!isnan(metric))
        fprintf(trace, "%.17g", metric);
}

void held_out_put_row(bool regression, const passel_scores *scores, FILE *trace) {
    if (!scores) {
        fputs(regression ? ",," : ",,,", trace);
    } else if (regression) {
        put_metric(scores->rmse, trace);
        put_metric(scores->r2, trace);
    } else {
        put_metric(scores->accuracy, trace);
        put_metric(scores->log_loss, trace);
        put_metric(scores->auc, trace);
    }
}

passel_status held_out_finish(held_out *test, const passel_model *model, passel_scores *scores,
                              passel_error *error) {
    if (!held_out_score(test, model)) {
        *error = test->failure;
        return error->status;
    }
    *scores = test->scores;
    scores_warn(passel_data_name(test->data), model, scores);
    return PASSEL_OK;
}

void held_out_close(held_out *test) {
    passel_data_free(test->data);
    passel_machine_free(test->machine);
}
