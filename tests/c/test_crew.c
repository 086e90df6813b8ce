/* Steps within team_keep. A slow core is played by a thread that is held in a signal handler, or
 * that sleeps, so nothing here depends on how long anything takes. */
#include "machines.h"

#include "numa/team.h"

#include <criterion/criterion.h>
#include <omp.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

enum { STEPS = 300, MOST_NAPS = 20000 };

static passel_machine *machine;
static team workers;
static int visits[PASSEL_MAX_WORKERS];

static void open_team(int count) {
    passel_error error;
    machine = machine_here(count);
    cr_assert_eq(team_start(&workers, machine, &error), PASSEL_OK);
}

static void close_team(void) {
    team_stop(&workers);
    passel_machine_free(machine);
}

/* It also reads what another worker wrote in the step before. */
static void visit(void *context, int worker) {
    int(*counts)[PASSEL_MAX_WORKERS] = context;
    counts[1][worker] = counts[0][(worker + 1) % workers.worker_count] + 1;
    visits[worker]++;
}

static passel_status take_steps(void *context, passel_error *error) {
    (void)context, (void)error;
    static int counts[STEPS + 1][PASSEL_MAX_WORKERS];
    for (int step = 0; step < STEPS; step++)
        team_run(&workers, visit, counts + step);
    bool right = true;
    for (int worker = 0; worker < workers.worker_count; worker++) {
        right = right && visits[worker] == STEPS && counts[STEPS][worker] == STEPS;
        visits[worker] = 0;
    }
    return right ? PASSEL_OK : PASSEL_BAD_DATA;
}

static passel_status keep_again(void *context, passel_error *error) {
    return team_keep(&workers, take_steps, context, error);
}

Test(crew, runs_every_worker_once_in_each_step) {
    const int counts[] = {1, 2, 3, 65};
    for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
        open_team(counts[k]);
        cr_assert_eq(team_keep(&workers, take_steps, NULL, NULL), PASSEL_OK);
        cr_assert_eq(take_steps(NULL, NULL), PASSEL_OK);
        cr_assert_eq(team_keep(&workers, keep_again, NULL, NULL), PASSEL_OK);
        close_team();
    }
}

static atomic_bool held, released;

static void hold(int signal) {
    (void)signal;
    held = true;
    while (!released)
        poll(NULL, 0, 1);
}

static passel_status step_without(void *context, passel_error *error) {
    pthread_kill(*(pthread_t *)context, SIGUSR1);
    while (!held)
        usleep(100);
    passel_status status = take_steps(NULL, error);
    released = true;
    return status;
}

static void need_two_threads_in_one_domain(void) {
    if (workers.thread_count < 2 || workers.layout->domain_count > 1)
        cr_skip_test("this needs two CPUs, and one domain");
}

Test(crew, goes_on_without_a_thread_that_never_runs, .fini = close_team, .timeout = 60) {
    open_team(2);
    need_two_threads_in_one_domain();
    pthread_t threads[2];
#pragma omp parallel num_threads(2)
    threads[omp_get_thread_num()] = pthread_self();
    signal(SIGUSR1, hold);
    cr_assert_eq(team_keep(&workers, step_without, &threads[1], NULL), PASSEL_OK);
}

static void stall_until_moved(void *context, int worker) {
    if (worker > 0)
        return;
    cpu_set_t first, now;
    sched_getaffinity(0, sizeof first, &first);
    for (int nap = 0; nap < MOST_NAPS && !*(bool *)context; nap++) {
        usleep(1000);
        sched_getaffinity(0, sizeof now, &now);
        *(bool *)context = !CPU_EQUAL(&first, &now) && CPU_COUNT(&now) == CPU_COUNT(&first);
    }
}

static passel_status stall_one_worker(void *context, passel_error *error) {
    (void)error;
    team_run(&workers, stall_until_moved, context);
    return PASSEL_OK;
}

Test(crew, gives_an_idle_core_to_a_stalled_worker_and_restores_affinity, .fini = close_team) {
    cpu_set_t before, after;
    sched_getaffinity(0, sizeof before, &before);
    open_team(0);
    need_two_threads_in_one_domain();
    if (workers.thread_count < CPU_COUNT(&before))
        cr_skip_test("the plan does not take every CPU");
    bool moved = false;
    team_keep(&workers, stall_one_worker, &moved, NULL);
    cr_assert(moved);
    team_stop(&workers);
    sched_getaffinity(0, sizeof after, &after);
    cr_assert(CPU_EQUAL(&before, &after));
}
