/* For a loop that polls for messages, and must not starve a rank that shares its core. */
#ifndef PASSEL_BASE_PATIENCE_H
#define PASSEL_BASE_PATIENCE_H

#include "base/clock.h"

#include <sched.h>
#include <stdint.h>

typedef struct {
    double since;
    int64_t polls;
} patience;

static inline patience patience_start(void) {
    return (patience){clock_seconds()};
}

static inline double patience_seconds(const patience *waiting) {
    return clock_seconds() - waiting->since;
}

/* Messages advance only while they are polled, so naps start late and stay short. */
static inline void give_way(patience *waiting) {
    enum { POLLS_BETWEEN_NAPS = 32, NAP_NANOSECONDS = 50000 };
    const double seconds_before_naps = 0.005;
    if (++waiting->polls % POLLS_BETWEEN_NAPS == 0 &&
        patience_seconds(waiting) > seconds_before_naps)
        nanosleep(&(struct timespec){.tv_nsec = NAP_NANOSECONDS}, NULL);
    else
        sched_yield();
}

#endif
