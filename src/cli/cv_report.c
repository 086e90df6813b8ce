#include "cli/cv.h"
#include "cli/resumption.h"

#include <inttypes.h>
#include <math.h>

void cv_print_table(const passel_validation *found) {
    printf("%14s %12s %12s %12s %10s\n", "C", found->metric, "deviation", "weights", "worst gap");
    for (int k = 0; k < found->step_count; k++) {
        const passel_cv_step *step = &found->steps[k];
        char deviation[16] = "-";
        if (!isnan(step->deviation))
            snprintf(deviation, sizeof deviation, "%.2g", step->deviation);
        printf("%14.8g %12.6g %12s %12.0f %10.2e%s\n", step->c, step->mean, deviation,
               step->nonzero_weights, cli_gap_shown(step->worst_gap),
               k == found->best ? "  best" : "");
    }
    const passel_cv_step *best = &found->steps[found->best];
    printf("best C %.15g: %s %.6g over %d fold%s\n", best->c, found->metric, best->mean,
           found->folds, cli_plural(found->folds));
    fflush(stdout);
}

static void note_edge(const passel_validation *found) {
    const passel_cv_step *best = &found->steps[found->best];
    bool smaller = false, larger = false, differs = false;
    for (int k = 0; k < found->step_count; k++) {
        smaller |= found->steps[k].c < best->c;
        larger |= found->steps[k].c > best->c;
        differs |= found->steps[k].mean != best->mean;
    }
    if (smaller == larger)
        return;
    if (differs)
        fprintf(stderr, "the best C is the %s tried; one beyond it may be better\n",
                larger ? "smallest" : "largest");
    else
        fputs("every C scores alike, so the smallest is taken; another --metric may tell\n",
              stderr);
}

static void print_summary(const passel_validation *found, bool refitted) {
    note_edge(found);
    fprintf(stderr,
            "%d fit%s%s in %.3f s and %.0f passes, each proven within %.2e of its optimum\n",
            found->folds * found->step_count, cli_plural((int64_t)found->folds * found->step_count),
            refitted ? " and the refit" : "", found->seconds, found->passes,
            cli_gap_shown(found->worst_gap));
}

void cv_print_notes(const passel_validation *found, const train_request *request) {
    if (found->rare_classes)
        fprintf(stderr,
                "passel: warning: %" PRId64 " class%s fewer rows than the %d folds, so some folds "
                "test none; a class's only row is never held out\n",
                found->rare_classes, found->rare_classes == 1 ? " has" : "es have", found->folds);
    if (found->cut_short)
        fprintf(stderr, "passel: warning: --max-seconds ended the search after %d value%s of C\n",
                found->step_count, cli_plural(found->step_count));
    if (!request->quiet && !request->json) {
        resumption_print(&found->checkpoint);
        print_summary(found, request->model != NULL);
    }
    if (found->outcome == PASSEL_STALLED)
        fprintf(stderr, "passel: a fit's progress stopped at a gap of %.2e, short of --tol %g%s\n",
                cli_gap_shown(found->worst_gap), request->options.tolerance,
                request->model ? "; the model is written" : "");
}

// clang-format off
static json_t *step_json(const passel_cv_step *step, int folds) {
    json_t *scores = json_array();
    for (int k = 0; k < folds; k++)
        scores = cli_appended(scores, cli_finite_or_null(step->scores[k]));
    return json_pack("{sf so so so sf sf}",
        "c", step->c,
        "mean", cli_finite_or_null(step->mean),
        "deviation", cli_finite_or_null(step->deviation),
        "folds", scores,
        "nonzero_weights", step->nonzero_weights,
        "gap", step->worst_gap);
}

json_t *cv_json(const passel_validation *found, const workload *work, bool refitted) {
    const passel_shape shape = passel_data_shape(work->data);
    json_t *steps = json_array();
    for (int k = 0; k < found->step_count; k++)
        steps = cli_appended(steps, step_json(&found->steps[k], found->folds));
    return json_pack("{sf so ss si so sI sI sI sf sb sf sf sf so* so*}",
        "best_c", found->steps[found->best].c,
        "best_score", cli_finite_or_null(found->steps[found->best].mean),
        "metric", found->metric,
        "folds", found->folds,
        "scores", steps,
        "rows", (json_int_t)shape.rows,
        "features", (json_int_t)shape.features,
        "nonzeros", (json_int_t)shape.nonzeros,
        "gap", found->worst_gap,
        "converged", found->outcome == PASSEL_CONVERGED,
        "passes", found->passes,
        "read_seconds", work->read_seconds,
        "fit_seconds", found->seconds,
        "checkpoint", resumption_json(&found->checkpoint),
        "objective", refitted ? json_real(found->refit.objective) : NULL);
}
// clang-format on
