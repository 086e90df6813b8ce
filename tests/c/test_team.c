/* CTest also runs these under several OpenMP environments. */
#include "machines.h"

#include "numa/team.h"

#include <cblas.h>
#include <criterion/criterion.h>
#include <dirent.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static int visits[PASSEL_MAX_WORKERS];
static cpu_set_t masks[PASSEL_MAX_WORKERS];

static void visit(void *context, int worker) {
    (void)context;
    visits[worker]++;
    sched_getaffinity(0, sizeof *masks, &masks[worker]);
}

/* Returns how many threads ran the task. */
static int run_once(const passel_machine *machine, team_task *task) {
    team workers;
    passel_error error;
    if (team_start(&workers, machine, &error) != PASSEL_OK)
        return 0;
    team_run(&workers, task, NULL);
    team_stop(&workers);
    return workers.thread_count;
}

static void check_visits(int worker_count, int times) {
    for (int worker = 0; worker < PASSEL_MAX_WORKERS; worker++) {
        cr_assert_eq(visits[worker], worker < worker_count ? times : 0);
        visits[worker] = 0;
    }
}

Test(team, runs_every_worker_once_on_no_more_threads_than_cpus) {
    const int counts[] = {1, 2, 3, 64, PASSEL_MAX_WORKERS};
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        passel_machine *machine = machine_here(counts[i]);
        int threads = run_once(machine, visit);
        cr_assert(threads <= counts[i] && threads <= omp_get_num_procs());
        check_visits(counts[i], 1);
        passel_machine_free(machine);
    }
}

Test(team, runs_every_worker_inside_the_callers_parallel_region) {
    passel_machine *machine = machine_here(7);
#pragma omp parallel num_threads(2)
#pragma omp single
    run_once(machine, visit);
    check_visits(7, 1);
    passel_machine_free(machine);
}

Test(team, gives_each_thread_its_own_cpus_when_the_plan_fills_the_machine) {
    passel_machine *machine = machine_here(0);
    int count = passel_machine_layout(machine)->worker_count;
    if (run_once(machine, visit) < count || count < 2 || count < omp_get_num_procs()) {
        passel_machine_free(machine);
        cr_skip_test("the plan does not take every CPU");
    }
    for (int worker = 0; worker < count; worker++) {
        cr_assert_eq(CPU_COUNT(&masks[worker]), 1);
        cr_assert(CPU_ISSET(passel_machine_layout(machine)->worker_cpus[worker], &masks[worker]));
    }
    cr_assert_not(CPU_EQUAL(&masks[0], &masks[1]));
    passel_machine_free(machine);
}

static void read_pool_masks(cpu_set_t pair[2]) {
#pragma omp parallel num_threads(2)
    sched_getaffinity(0, sizeof *pair, &pair[omp_get_thread_num()]);
}

Test(team, gives_back_affinity_and_openmp_settings) {
    cpu_set_t before[2] = {0}, after[2] = {0};
    omp_set_dynamic(0);
    read_pool_masks(before);
    omp_set_dynamic(1);
    int max_threads = omp_get_max_threads();
    passel_machine *machine = machine_here(0);
    run_once(machine, visit);
    cr_assert(omp_get_dynamic() && omp_get_max_threads() == max_threads);
    omp_set_dynamic(0);
    read_pool_masks(after);
    cr_assert(CPU_EQUAL(&before[0], &after[0]) && CPU_EQUAL(&before[1], &after[1]));
    passel_machine_free(machine);
}

static int count_threads(void) {
    DIR *tasks = opendir("/proc/self/task");
    int count = 0;
    while (tasks && readdir(tasks))
        count++;
    cr_assert(tasks && closedir(tasks) == 0);
    return count;
}

static void multiply(void *context, int worker) {
    enum { SIZE = 256 };
    static double in[SIZE * SIZE], out[SIZE * SIZE];
    (void)context, (void)worker;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, SIZE, SIZE, SIZE, 1, in, SIZE, in, SIZE,
                0, out, SIZE);
}

Test(team, openblas_starts_no_threads_on_a_team_of_one) {
    passel_machine *machine = machine_here(1);
    int before = count_threads();
    cr_assert_eq(run_once(machine, multiply), 1);
    cr_assert_eq(count_threads(), before);
    passel_machine_free(machine);
}

static passel_status multiply_between_steps(void *context, passel_error *error) {
    (void)error;
    multiply(context, 0);
    return PASSEL_OK;
}

Test(team, openblas_starts_no_threads_between_the_steps_of_a_team_of_one) {
    passel_machine *machine = machine_here(1);
    team workers;
    passel_error error;
    int before = count_threads(), limit = omp_get_max_threads();
    cr_assert_eq(team_start(&workers, machine, &error), PASSEL_OK);
    cr_assert_eq(team_keep(&workers, multiply_between_steps, NULL, &error), PASSEL_OK);
    team_stop(&workers);
    cr_assert_eq(count_threads(), before);
    cr_assert_eq(omp_get_max_threads(), limit);
    passel_machine_free(machine);
}

Test(team, works_on_both_sides_of_a_fork) {
    passel_machine *machine = machine_here(4);
    run_once(machine, visit);
    pid_t child = fork();
    if (child == 0) {
        alarm(20);
        run_once(machine, visit);
        _exit(visits[0] == 2 && visits[3] == 2 ? 0 : 1);
    }
    int status = -1;
    cr_assert(waitpid(child, &status, 0) == child && status == 0, "status %d", status);
    run_once(machine, visit);
    check_visits(4, 2);
    passel_machine_free(machine);
}
