/* A deliberate race between two workers. ThreadSanitizer must report it. */
#include "numa/team.h"

#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>

static atomic_int turn;

/* The workers take turns while both are inside the task, so that timing cannot hide the race.
 * Relaxed operations order nothing in the sanitizer's eyes. */
static void count_unguarded(void *counter, int worker) {
    while (atomic_load_explicit(&turn, memory_order_relaxed) != worker)
        sched_yield();
    *(volatile int *)counter += 1;
    atomic_store_explicit(&turn, worker + 1, memory_order_relaxed);
    while (atomic_load_explicit(&turn, memory_order_relaxed) != 2)
        sched_yield();
}

int main(void) {
    static int counter;
    passel_machine *machine = NULL;
    passel_error error;
    team workers;
    if (passel_machine_open(NULL, 2, &machine, &error) != PASSEL_OK ||
        team_start(&workers, machine, &error) != PASSEL_OK)
        return 1;
    if (workers.thread_count < 2)
        puts("only one CPU");
    else
        team_run(&workers, count_unguarded, &counter);
    team_stop(&workers);
    passel_machine_free(machine);
    return 0;
}
