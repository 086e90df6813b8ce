/* Threads that stay together over many parallel steps, and do not wait for a slow core.
 *
 * An OpenMP barrier needs every thread, even one that has nothing to do and has lost its core to
 * another process. Here a step ends when its workers are done, whoever ran them. A thread with
 * nothing to do looks round its own domain: it runs the workers that nobody has begun, and gives
 * its core to a thread that has work under way but is not running. */
#ifndef PASSEL_NUMA_CREW_H
#define PASSEL_NUMA_CREW_H

#include "numa/bell.h"
#include "numa/team.h"

#include <hwloc.h>

typedef struct crew crew;

/* `seats` holds the CPUs that each thread is bound to, and outlives the crew. It is NULL unless
 * every thread is bound to a core. Returns NULL without memory; the result goes to free(). */
crew *crew_create(const team *workers, const hwloc_bitmap_t *seats);

/* Outside a parallel region, before the threads gather. */
void crew_call(crew *all);
/* Each thread of the region, first of all. */
void crew_join(crew *all, int thread);
/* Every thread but the first, until that dismisses them. */
void crew_serve(crew *all, int thread);
/* The first thread. */
void crew_step(crew *all, team_task *task, void *context);
void crew_dismiss(crew *all);

/* See team_wait. */
void crew_wait(crew *all, int thread, bell *signal, uint32_t heard, double until);

#endif
