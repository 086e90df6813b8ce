/* At a control group's limit no allocation fails: the kernel kills the process, and nothing says
 * why. So a thread says so beforehand. A job that just fits is left to finish. */
#include "cli/cli.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static const double WARNING_SHARE = 0.85, MOST_BYTES_A_SECOND = 20e9, LEAST_SECONDS = 0.002;

/* Resident, less the pages of files, which the kernel can take back. */
static double bytes_held(int statm) {
    char line[128] = "", *cursor = line;
    (void)!pread(statm, line, sizeof line - 1, 0);
    double pages[3];
    for (int k = 0; k < 3; k++)
        pages[k] = strtod(cursor, &cursor);
    return (pages[1] - pages[2]) * getpagesize();
}

static void *watch(void *context) {
    const double limit = *(const double *)context;
    const int statm = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    for (double room; (room = WARNING_SHARE * limit - bytes_held(statm)) > 0;)
        usleep((useconds_t)(1e6 * fmin(0.5, LEAST_SECONDS + room / MOST_BYTES_A_SECOND)));
    close(statm);
    dprintf(STDERR_FILENO,
            "passel: warning: memory is running out: over %.0f of the %.0f MB that the control "
            "group allows are in use, and at that limit the kernel swaps or kills\n",
            WARNING_SHARE * limit / 1e6, limit / 1e6);
    return NULL;
}

void cli_watch_memory(void) {
    static double limit;
    limit = passel_memory_limit();
    if (limit >= (double)sysconf(_SC_PHYS_PAGES) * getpagesize())
        return;
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t watcher;
    if (pthread_create(&watcher, NULL, watch, &limit) == 0)
        pthread_detach(watcher);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}
