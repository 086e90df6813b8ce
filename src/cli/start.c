/* What passel and passel-mpi do before and after a command. */
#include "cli/cli.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

const char *argp_program_version = "passel " PASSEL_VERSION;

__attribute__((used, section(".preinit_array"))) static void (*const BEFORE_LIBRARIES)(
    int, char **, char **) = cli_fit_under_cap;

/* A file would otherwise get the number of a closed stream, and with it that stream's messages.
 * These stand-ins face the wrong way, so that using one still fails. */
static void occupy_closed_streams(void) {
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++)
        if (fcntl(stream, F_GETFD) < 0)
            open("/dev/null", stream == STDIN_FILENO ? O_WRONLY : O_RDONLY);
}

void cli_start(void) {
    /* A write past the file size limit, or to a closed pipe, then fails like any other. A job
     * outlives the reader of its progress. */
    signal(SIGXFSZ, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    occupy_closed_streams();
    cli_watch_json();
    cli_watch_memory();
}

int cli_finish(int status) {
    if (status != EXIT_FAULT && (fflush(stdout) != 0 || ferror(stdout))) {
        perror("passel: cannot write stdout");
        return EXIT_FAULT;
    }
    return status;
}
