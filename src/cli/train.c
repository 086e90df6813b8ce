#include "cli/cli.h"
#include "cli/progress.h"
#include "cli/resumption.h"
#include "cli/scores.h"
#include "cli/signals.h"
#include "cli/workload.h"

#include <inttypes.h>
#include <string.h>

typedef struct {
    passel_shape shape;
    double read_seconds;
    passel_report report;
    bool tested;
    passel_scores test;
} train_result;

static passel_status fit(const train_request *request, workload *work, passel_model **model,
                         train_result *result, passel_error *error) {
    result->shape = passel_data_shape(work->data);
    result->read_seconds = work->read_seconds;
    const char *checkpoint = request->options.checkpoint;
    if (checkpoint)
        signals_defer();
    if (passel_train(work->machine, work->data, &request->options, model, &result->report, error))
        return signals_explain(work->machine, checkpoint, error);
    result->report.seconds -= work->test.seconds;
    result->tested = work->test.data != NULL;
    if (result->tested && held_out_finish(&work->test, *model, &result->test, error))
        return error->status;
    signals_defer();
    return PASSEL_OK;
}

/* NULL, which leaves the field out, under a schedule without batches. */
static json_t *batches_to_json(const passel_batches *batches) {
    if (batches->rows == 0)
        return NULL;
    // clang-format off
    return json_pack("{sI sI sf sf sI}",
                     "rows", (json_int_t)batches->rows,
                     "hot_features", (json_int_t)batches->hot_features,
                     "mean_component", batches->mean_component,
                     "mean_largest_component", batches->mean_largest_component,
                     "largest_component", (json_int_t)batches->largest_component);
    // clang-format on
}

static json_t *to_json(const train_result *result) {
    const passel_report *report = &result->report;
    // clang-format off
    return json_pack("{sI sI sI sI sf sf sb sI sf sf sf si si si ss ss ss ss ss sI sf sI sf sI sf so* so* so* so*}",
                     "rows", (json_int_t)result->shape.rows,
                     "features", (json_int_t)result->shape.features,
                     "nonzeros", (json_int_t)result->shape.nonzeros,
                     "classes", (json_int_t)report->classes,
                     "objective", report->objective,
                     "gap", report->gap,
                     "converged", report->outcome == PASSEL_CONVERGED,
                     "epochs", (json_int_t)report->epochs,
                     "passes", report->passes,
                     "read_seconds", result->read_seconds,
                     "fit_seconds", report->seconds,
                     "ranks", report->ranks,
                     "threads", report->threads,
                     "replicas", report->replicas,
                     "method", report->method,
                     "rule", report->rule,
                     "schedule", report->schedule,
                     "exchange", report->exchange,
                     "kernels", report->kernels,
                     "exchanged_bytes", (json_int_t)report->traffic.exchanged_bytes,
                     "weighted_bytes", report->traffic.weighted_bytes,
                     "borrowed_bytes", (json_int_t)report->traffic.borrowed_bytes,
                     "mixing_cost", report->traffic.mixing_cost,
                     "rounds", (json_int_t)report->rounds,
                     "round_seconds", report->round_seconds,
                     "batches", batches_to_json(&report->batches),
                     "checkpoint", resumption_json(&report->checkpoint),
                     "barriers", report->barriers ? json_integer(report->barriers) : NULL,
                     "critical_seconds", report->barriers ? json_real(report->critical_seconds) : NULL);
    // clang-format on
}

static json_t *with_test(json_t *object, const train_result *result) {
    if (!result->tested ||
        json_object_set_new(object, "test",
                            scores_json(&result->test, result->report.classes == 0)) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static void print_summary(const train_result *result) {
    const passel_report *report = &result->report;
    fprintf(
        stderr, "read %" PRId64 " rows, %" PRId64 " features and %" PRId64 " nonzeros in %.3f s\n",
        result->shape.rows, result->shape.features, result->shape.nonzeros, result->read_seconds);
    resumption_print(&report->checkpoint);
    if (report->classes)
        fprintf(stderr, "fitted %" PRId64 " classes", report->classes);
    else
        fputs("fitted a regression", stderr);
    fprintf(stderr, " in %.3f s: %s rule, %.1f passes, %d thread%s", report->seconds, report->rule,
            report->passes, report->threads, report->threads == 1 ? "" : "s");
    if (report->ranks > 1)
        fprintf(stderr, " in each of %d ranks, %.1f MB exchanged", report->ranks,
                (double)report->traffic.exchanged_bytes / 1e6);
    fputc('\n', stderr);
    if (report->batches.largest_component > 0)
        fprintf(stderr, "batches of %" PRId64 " rows: the largest component has %.1f on average\n",
                report->batches.rows, report->batches.mean_largest_component);
    fprintf(stderr, "objective %.10g, proven within %.2e of the optimum%s\n", report->objective,
            cli_gap_shown(report->gap),
            report->outcome == PASSEL_LIMIT_REACHED ? " when the limit came" : "");
    if (!result->tested)
        return;
    fputs("test of ", stderr);
    scores_print(&result->test);
}

static int finish(const train_request *request, const train_result *result) {
    if (!request->quiet && !request->json)
        print_summary(result);
    if (request->json && cli_print_json(with_test(to_json(result), result)))
        return EXIT_FAULT;
    if (result->report.outcome != PASSEL_STALLED)
        return 0;
    fprintf(stderr,
            "passel: progress stopped at a gap of %.2e, short of --tol %g; the model is written\n",
            cli_gap_shown(result->report.gap), request->options.tolerance);
    if (request->options.rule && strcmp(request->options.rule, "auto") != 0 &&
        strcmp(result->report.rule, "newton") != 0 && request->options.l1_ratio == 0)
        fputs("passel: without --rule, Newton's method would take over from here\n", stderr);
    return EXIT_STALLED;
}

int train_run(train_request *request, passel_error *error) {
    progress_view view = {.regression = objective_is_regression(&request->objective)};
    request->options.on_progress = progress_show;
    request->options.progress_context = &view;
    bool leads = train_leads(request);
    signals_start(!leads);
    workload work = {0};
    view.test = request->test.count && leads ? &work.test : NULL;
    passel_model *model = NULL;
    train_result result = {0};
    /* The model is saved last, so that any failure leaves the old one. */
    bool failed = workload_open(&work, request, error) ||
                  (leads && progress_start(&view, request->quiet, request->trace != NULL, error)) ||
                  workload_read(&work, request, error) ||
                  fit(request, &work, &model, &result, error) ||
                  progress_save_trace(&view, request->trace, error) ||
                  (leads && passel_model_save(model, request->model, error));
    progress_stop(&view);
    passel_model_free(model);
    workload_close(&work, request);
    if (failed)
        return cli_exit_status(error);
    error->status = PASSEL_OK;
    return leads ? finish(request, &result) : 0;
}

int command_train(int argc, char **argv) {
    train_request request = train_parse(argc, argv);
    passel_error error;
    int status = train_run(&request, &error);
    return error.status ? cli_report(&error) : status;
}
