#include "cli/progress.h"

#include "cli/scores.h"

#include <inttypes.h>
#include <unistd.h>

static const char CLEAR_LINE[] = "\r\033[K";

passel_status progress_start(progress_view *view, bool quiet, bool tracing, passel_error *error) {
    view->quiet = quiet;
    view->on_terminal = !quiet && isatty(STDERR_FILENO);
    if (!tracing)
        return PASSEL_OK;
    if (cli_text_open(&view->trace, error))
        return error->status;
    fputs("seconds,passes,objective,gap,exchanged_bytes,epoch,label,weighted_bytes,mixing_cost",
          view->trace.stream);
    if (view->test)
        held_out_put_header(view->regression, view->trace.stream);
    fputc('\n', view->trace.stream);
    return PASSEL_OK;
}

static void put_trace_row(const progress_view *view, const passel_progress *progress, bool scored) {
    fprintf(view->trace.stream, "%.6f,%.6g,%.17g,%.17g,%" PRId64 ",%" PRId64 ",%.17g,%.0f,%.9g",
            progress->seconds, progress->passes, progress->objective, progress->gap,
            progress->traffic.exchanged_bytes, progress->epoch, progress->label,
            progress->traffic.weighted_bytes, progress->traffic.mixing_cost);
    if (view->test)
        held_out_put_row(view->regression, scored ? &view->test->scores : NULL, view->trace.stream);
    fputc('\n', view->trace.stream);
}

static void print_scored_epoch(const progress_view *view, const passel_progress *progress) {
    if (passel_model_describe(progress->model).class_count > 2)
        fprintf(stderr, "class %.15g, ", progress->label);
    fprintf(stderr, "epoch %" PRId64 ", gap at most %.2e; test of ", progress->epoch,
            cli_gap_shown(progress->gap));
    scores_print(&view->test->scores);
}

/* Scores that are only to be read are skipped once they have taken longer than the training. */
static bool score_epoch(const progress_view *view, const passel_progress *progress) {
    if (!view->test || !progress->model)
        return false;
    bool wanted =
        view->trace.stream || (!view->quiet && view->test->seconds < progress->seconds + 1);
    return wanted && held_out_score(view->test, progress->model);
}

void progress_show(const passel_progress *reported, void *context) {
    progress_view *view = context;
    passel_progress progress = *reported;
    progress.seconds -= view->test ? view->test->seconds : 0;
    bool scored = score_epoch(view, &progress);
    if (view->trace.stream)
        put_trace_row(view, &progress, scored);
    if (scored && !view->quiet)
        print_scored_epoch(view, &progress);
    if (view->test || !view->on_terminal ||
        (view->shown_at > 0 && progress.seconds < view->shown_at + 0.1))
        return;
    view->shown_at = progress.seconds;
    fputs(CLEAR_LINE, stderr);
    if (!view->regression)
        fprintf(stderr, "class %.15g, ", progress.label);
    fprintf(stderr, "epoch %" PRId64 ": gap %s %.1e, %.0f passes, %.1f s", progress.epoch,
            progress.proven ? "at most" : "about", progress.gap, progress.passes, progress.seconds);
}

void progress_show_fit(progress_view *view, const passel_cv_fit *fit) {
    if (!view->on_terminal || cli_seconds() < view->shown_at + 0.1)
        return;
    view->shown_at = cli_seconds();
    fprintf(stderr, "%sC %.8g, fold %d: score %.6g", CLEAR_LINE, fit->c, fit->fold + 1, fit->score);
}

passel_status progress_save_trace(progress_view *view, const char *path, passel_error *error) {
    return view->trace.stream ? cli_text_save(&view->trace, path, error) : PASSEL_OK;
}

void progress_stop(progress_view *view) {
    if (view->shown_at > 0)
        fputs(CLEAR_LINE, stderr);
    cli_text_close(&view->trace);
}
