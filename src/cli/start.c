/* What passel and passel-mpi do before and after a command. */
#include "cli/cli.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

const char *argp_program_version = "passel " PASSEL_VERSION;

void cli_start(void) {
    /* A write past the file size limit then fails like any other, and its leftovers are removed. */
    signal(SIGXFSZ, SIG_IGN);
    /* hwloc's plugins find devices, which Passel has no use for, and take milliseconds to load. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
}

int cli_finish(int status) {
    if (status != EXIT_FAULT && (fflush(stdout) != 0 || ferror(stdout))) {
        perror("passel: cannot write to stdout");
        return EXIT_FAULT;
    }
    return status;
}
