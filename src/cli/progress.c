#include "cli/progress.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

static const char CLEAR_LINE[] = "\r\033[K";

static passel_status no_memory(passel_error *error) {
    *error = (passel_error){PASSEL_NO_MEMORY, "out of memory for the trace"};
    return error->status;
}

passel_status progress_start(progress_view *view, bool quiet, bool tracing, passel_error *error) {
    view->on_terminal = !quiet && isatty(STDERR_FILENO);
    if (!tracing)
        return PASSEL_OK;
    view->trace = open_memstream(&view->trace_text, &view->trace_size);
    if (!view->trace)
        return no_memory(error);
    fputs("seconds,passes,objective,gap,exchanged_bytes,epoch,label,weighted_bytes,mixing_cost\n",
          view->trace);
    return PASSEL_OK;
}

void progress_show(const passel_progress *progress, void *context) {
    progress_view *view = context;
    if (view->trace)
        fprintf(view->trace, "%.6f,%.6g,%.17g,%.17g,%" PRId64 ",%" PRId64 ",%.17g,%.0f,%.9g\n",
                progress->seconds, progress->passes, progress->objective, progress->gap,
                progress->traffic.exchanged_bytes, progress->epoch, progress->label,
                progress->traffic.weighted_bytes, progress->traffic.mixing_cost);
    if (!view->on_terminal || (view->shown_at > 0 && progress->seconds < view->shown_at + 0.1))
        return;
    view->shown_at = progress->seconds;
    fprintf(stderr, "%sclass %.15g, epoch %" PRId64 ": gap %s %.1e, %.0f passes, %.1f s",
            CLEAR_LINE, progress->label, progress->epoch, progress->proven ? "at most" : "about",
            progress->gap, progress->passes, progress->seconds);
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
