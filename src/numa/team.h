/* A machine's workers at work. Workers are logical: where they outnumber the CPUs that the process
 * may use, or fewer threads can be had, one thread runs several in turn. So a task never waits
 * for another worker. */
#ifndef PASSEL_NUMA_TEAM_H
#define PASSEL_NUMA_TEAM_H

#include "passel.h"

#include <stddef.h>

/* Adds up what a run would take if each worker had a core and barriers were free. */
typedef struct {
    int64_t barriers;
    double critical_seconds; /* CPU time: each task's busiest worker, and the steps between tasks */
    double resumed_at;
} team_meter;

typedef struct {
    const passel_machine *machine;
    const passel_layout *layout;
    int worker_count;
    int thread_count;
    struct team_binding *binding;
    team_meter *meter; /* NULL unless the caller sets it, with team_meter_start */
} team;

struct bell;

typedef void team_task(void *context, int worker);
typedef passel_status team_body(void *context, passel_error *error);

/* Pins the threads, where that is allowed. */
passel_status team_start(team *workers, const passel_machine *machine, passel_error *error);
/* Runs `task` once for each worker, and returns when all are done. OpenMP and OpenBLAS calls
 * inside a task stay on the task's thread. */
void team_run(const team *workers, team_task *task, void *context);
/* Calls `body` on this thread and keeps the others at hand meanwhile, so that no team_run within
 * it waits for a slow core (see crew.h). A worker may then run on any thread of its domain. */
passel_status team_keep(const team *workers, team_body *body, void *context, passel_error *error);
/* Waits until `signal` has rung more than `heard` times, or clock_seconds() reaches `until`. It may
 * return early. A task may wait like this for the work that other threads have under way. */
void team_wait(const team *workers, struct bell *signal, uint32_t heard, double until);
team_meter team_meter_start(void);
/* Moves the pages of a range to the worker's domain, where that is possible and of use. */
void team_place(const team *workers, int worker, const void *address, size_t bytes);
/* Gives every thread its affinity back. Does nothing to a team that is {0} or already stopped. */
void team_stop(team *workers);

#endif
