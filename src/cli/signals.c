#include "cli/signals.h"

#include "passel_ranks.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* `timeout` and launchers send one signal twice, which is not the user's insisting. */
enum { SECONDS_TO_INSIST = 2, SIGNAL_STATUS = 128 };

static atomic_int first_signal;
static atomic_long first_second;
static atomic_bool deferred, is_silent;

static const char *name_of(int number) {
    return number == SIGHUP ? "SIGHUP" : (number == SIGINT ? "SIGINT" : "SIGTERM");
}

static void end_now(int number) {
    char line[48];
    char *end = stpcpy(stpcpy(stpcpy(line, "passel: stopped by "), name_of(number)), "\n");
    if (!is_silent)
        (void)!write(STDERR_FILENO, line, end - line);
    _exit(SIGNAL_STATUS + number);
}

static void take_signal(int number) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    if (!deferred || (first_signal && now.tv_sec > first_second + SECONDS_TO_INSIST))
        end_now(number);
    if (first_signal)
        return;
    first_second = now.tv_sec;
    first_signal = number;
}

/* Without SA_RESTART, so that a write to a stuck pipe gives up. */
void signals_start(bool silent) {
    is_silent = silent;
    const struct sigaction action = {.sa_handler = take_signal};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    /* Under nohup the job is meant to go on. */
    if (signal(SIGHUP, SIG_IGN) != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

void signals_defer(void) {
    deferred = true;
}

bool signals_came(void *unused) {
    (void)unused;
    return first_signal != 0;
}

passel_status signals_explain(const passel_machine *machine, const char *checkpoint,
                              passel_error *error) {
    if (error->status != PASSEL_INTERRUPTED)
        return error->status;
    snprintf(error->message, sizeof error->message, "stopped by %s%s%s", name_of(first_signal),
             checkpoint ? "; the same command resumes from " : "", checkpoint ? checkpoint : "");
    passel_machine_agree(machine, first_signal ? PASSEL_INTERRUPTED : PASSEL_OK, error);
    return PASSEL_INTERRUPTED;
}

int signals_exit_status(void) {
    return SIGNAL_STATUS + (first_signal ? first_signal : SIGHUP);
}
