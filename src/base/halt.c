#include "base/halt.h"

#include "base/clock.h"

#include <math.h>

/* Leaves time to save within the second that Open MPI gives its ranks before it kills them. */
static const double GRACE_SECONDS = 0.25;

void halt_start(halt *stop, interrupt watch, bool patient) {
    *stop = (halt){.caller = pthread_self(), .watch = watch, .patient = patient};
    halt_set_deadline(stop, INFINITY);
}

void halt_set_deadline(halt *stop, double deadline) {
    stop->deadline = deadline;
    stop->next_look = clock_seconds() + HALT_LOOK_SECONDS;
    stop->due = stop->cut = false;
}

void halt_look(halt *stop) {
    double now = clock_seconds();
    stop->next_look = now + HALT_LOOK_SECONDS / 2;
    if ((interrupt_came(&stop->watch) || now >= stop->deadline) && !stop->due) {
        stop->cut_time = now + GRACE_SECONDS;
        stop->due = true;
    }
}

static bool is_caller(const halt *stop) {
    return pthread_equal(pthread_self(), stop->caller);
}

bool halt_is_due(halt *stop) {
    if (stop && is_caller(stop) && (stop->watch.should_stop || isfinite(stop->deadline)) &&
        clock_seconds() >= stop->next_look)
        halt_look(stop);
    return stop && stop->due;
}

bool halt_cuts(halt *stop) {
    if (!halt_is_due(stop))
        return false;
    if (is_caller(stop) && clock_seconds() >= stop->cut_time)
        stop->cut = true;
    return stop->cut;
}
