/* Follows a training run: a line on the terminal, and the rows of --trace. */
#ifndef PASSEL_CLI_PROGRESS_H
#define PASSEL_CLI_PROGRESS_H

#include "cli/held_out.h"
#include "cli/text.h"

/* Starts as {0}. */
typedef struct {
    /* The caller may set these two before the start. */
    bool regression;
    held_out *test;

    bool quiet, on_terminal;
    double shown_at; /* 0 while the terminal shows no line */
    cli_text trace;  /* in memory, so that the file can be written atomically */
} progress_view;

passel_status progress_start(progress_view *view, bool quiet, bool tracing, passel_error *error);
/* For passel_options.on_progress, with the view as `context`. */
void progress_show(const passel_progress *reported, void *context);
void progress_show_fit(progress_view *view, const passel_cv_fit *fit);
passel_status progress_save_trace(progress_view *view, const char *path, passel_error *error);
/* Clears the terminal's line. */
void progress_stop(progress_view *view);

#endif
