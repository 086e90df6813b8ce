#include "cli/progress.h"

#include "cli/scores.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char CLEAR_LINE[] = "\r\033[K";

static passel_status no_memory(passel_error *error) {
    *error = (passel_error){PASSEL_NO_MEMORY, "out of memory for the trace"};
    return error->status;
}

passel_status progress_start(progress_view *view, bool quiet, bool tracing, passel_error *error) {
    view->quiet = quiet;
    view->on_terminal = !quiet && isatty(STDERR_FILENO);
    if (!tracing)
        return PASSEL_OK;
    view->trace = open_memstream(&view->trace_text, &view->trace_size);
    if (!view->trace)
        return no_memory(error);
    fputs("seconds,passes,objective,gap,exchanged_bytes,epoch,label,weighted_bytes,mixing_cost",
          view->trace);
    if (view->test)
        held_out_put_header(view->regression, view->trace);
    fputc('\n', view->trace);
    return PASSEL_OK;
}

static void put_trace_row(const progress_view *view, const passel_progress *progress, bool scored) {
    fprintf(view->trace, "%.6f,%.6g,%.17g,%.17g,%" PRId64 ",%" PRId64 ",%.17g,%.0f,%.9g",
            progress->seconds, progress->passes, progress->objective, progress->gap,
            progress->traffic.exchanged_bytes, progress->epoch, progress->label,
            progress->traffic.weighted_bytes, progress->traffic.mixing_cost);
    if (view->test)
        held_out_put_row(view->regression, scored ? &view->test->scores : NULL, view->trace);
    fputc('\n', view->trace);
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
    bool wanted = view->trace || (!view->quiet && view->test->seconds < progress->seconds + 1);
    return wanted && held_out_score(view->test, progress->model);
}

void progress_show(const passel_progress *reported, void *context) {
    progress_view *view = context;
    passel_progress progress = *reported;
    progress.seconds -= view->test ? view->test->seconds : 0;
    bool scored = score_epoch(view, &progress);
    if (view->trace)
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
    if (!view->trace)
        return PASSEL_OK;
    if (fflush(view->trace) != 0 || ferror(view->trace))
        return no_memory(error);
    return passel_write_file(path, view->trace_text, view->trace_size, error);
}

void progress_stop(progress_view *view) {
    if (view->shown_at > 0)
        fputs(CLEAR_LINE, stderr);
    if (view->trace)
        fclose(view->trace);
    free(view->trace_text);
}
