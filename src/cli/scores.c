#include "cli/scores.h"

#include <inttypes.h>
#include <math.h>

static void warn_of_labels(const char *name, const passel_scores *scores) {
    const bool by_line = *scores->first_unknown_file;
    fprintf(stderr,
            "%s:%s%" PRId64 ": warning: the model has no label %.15g; such unknown labels are on "
            "%" PRId64 " of %" PRId64 " rows, %s\n",
            by_line ? scores->first_unknown_file : name, by_line ? "" : " row ",
            scores->first_unknown_line, scores->first_unknown_label, scores->unknown_label_rows,
            scores->rows,
            isnan(scores->accuracy) ? "so there are no metrics: use the training file's labels"
                                    : "which count as errors and leave no log loss");
}

void scores_warn(const char *name, const passel_model *model, const passel_scores *scores) {
    if (scores->unknown_label_rows)
        warn_of_labels(name, scores);
    if (scores->nonzeros && scores->unseen_nonzeros == scores->nonzeros)
        fprintf(stderr, "%s: warning: the model %s none of these features\n", name,
                passel_model_describe(model).l1_ratio > 0 ? "has a weight for" : "knows");
}

void scores_print(const passel_scores *scores) {
    fprintf(stderr, "%" PRId64 " row%s", scores->rows, cli_plural(scores->rows));
    if (!scores->labelled)
        fputs(" without labels", stderr);
    if (!isnan(scores->accuracy))
        fprintf(stderr, ": accuracy %.4f (majority rate %.4f)", scores->accuracy,
                scores->majority_rate);
    if (!isnan(scores->log_loss))
        fprintf(stderr, ", log loss %.4f", scores->log_loss);
    if (!isnan(scores->auc))
        fprintf(stderr, ", AUC %.4f", scores->auc);
    if (!isnan(scores->rmse))
        fprintf(stderr, ": RMSE %.6g", scores->rmse);
    if (!isnan(scores->r2))
        fprintf(stderr, ", R^2 %.4f", scores->r2);
    fputc('\n', stderr);
}

// clang-format off
static json_t *metrics_json(const passel_scores *scores, bool regression) {
    if (regression)
        return json_pack("{so so}",
                         "rmse", cli_finite_or_null(scores->rmse),
                         "r2", cli_finite_or_null(scores->r2));
    return json_pack("{so so so so sb sI}",
                     "accuracy", cli_finite_or_null(scores->accuracy),
                     "majority_rate", cli_finite_or_null(scores->majority_rate),
                     "log_loss", cli_finite_or_null(scores->log_loss),
                     "auc", cli_finite_or_null(scores->auc),
                     "auc_approximate", scores->auc_approximate,
                     "unknown_label_rows", (json_int_t)scores->unknown_label_rows);
}
// clang-format on

json_t *scores_json(const passel_scores *scores, bool regression) {
    json_t *object = json_pack("{sI sI sI}", "rows", (json_int_t)scores->rows, "nonzeros",
                               (json_int_t)scores->nonzeros, "unseen_nonzeros",
                               (json_int_t)scores->unseen_nonzeros);
    if (!scores->labelled || json_object_update_new(object, metrics_json(scores, regression)) == 0)
        return object;
    json_decref(object);
    return NULL;
}
