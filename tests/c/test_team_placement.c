/* hwloc is told that CPUs 0 and 1 form a made-up machine, so that binding and placement are real
 * even where there is one NUMA node. The kernel is the witness. */
#include "machines.h"

#include "numa/quota.h"
#include "numa/team.h"

#include <criterion/criterion.h>
#include <criterion/redirect.h>
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <numaif.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define TWO_DOMAINS "node:2 core:1 pu:1"

enum { PAGES = 4, CPU_0 = 1, CPU_1 = 2, BOTH_CPUS = 3 };

static char *pages;
static size_t page;
static int cpus_of[4];

static void set_up(void) {
    cpu_set_t pair;
    CPU_ZERO(&pair);
    CPU_SET(0, &pair);
    CPU_SET(1, &pair);
    if (sched_setaffinity(0, sizeof pair, &pair) != 0 ||
        sched_getaffinity(0, sizeof pair, &pair) != 0 || CPU_COUNT(&pair) != 2 ||
        quota_cpus("/proc/self") < 2 || set_mempolicy(MPOL_DEFAULT, NULL, 0) != 0)
        cr_skip_test("needs CPUs 0 and 1, and permission to set memory policies");
    page = (size_t)getpagesize();
    pages = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    cr_assert_neq(pages, MAP_FAILED);
}

TestSuite(placement, .init = set_up);

static passel_machine *pretend(const char *description, int threads) {
    setenv("HWLOC_SYNTHETIC", description, 1);
    setenv("HWLOC_THISSYSTEM", "1", 1);
    return machine_here(threads);
}

/* Worker 0 places a range that begins inside the first page and ends inside the last. */
static void observe(void *workers, int worker) {
    cpu_set_t mask;
    sched_getaffinity(0, sizeof mask, &mask);
    cpus_of[worker] = CPU_0 * !!CPU_ISSET(0, &mask) + CPU_1 * !!CPU_ISSET(1, &mask);
    if (worker == 0) {
        pages[page] = 42;
        team_place(workers, 0, pages + 1, PAGES * page - 2);
    }
}

static void run_and_free(passel_machine *machine) {
    team workers;
    passel_error error;
    cr_assert_eq(team_start(&workers, machine, &error), PASSEL_OK);
    team_run(&workers, observe, &workers);
    team_stop(&workers);
    passel_machine_free(machine);
    cr_assert_eq(pages[page], 42);
}

static int policy_of_page(int index) {
    int policy = -1;
    cr_assert_eq(get_mempolicy(&policy, NULL, 0, pages + index * page, MPOL_F_ADDR), 0);
    return policy;
}

/* Makes a system call fail for this test's process, as a container's profile does. */
static void forbid(unsigned call) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog program = {sizeof steps / sizeof *steps, steps};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        cr_skip_test("seccomp is not available");
}

Test(placement, pins_each_domain_and_prefers_its_node_for_pages_that_start_in_a_range) {
    run_and_free(pretend(TWO_DOMAINS, 0));
    cr_assert(cpus_of[0] == CPU_0 && cpus_of[1] == CPU_1);
    for (int i = 0; i < PAGES; i++)
        cr_assert_eq(policy_of_page(i), i == 0 ? MPOL_DEFAULT : MPOL_PREFERRED);
    unsigned long nodes[16] = {0};
    cr_assert_eq(get_mempolicy(NULL, nodes, 8 * sizeof nodes, pages + page, MPOL_F_ADDR), 0);
    cr_assert_eq(nodes[0], 1);
}

Test(placement, surplus_workers_stay_in_their_domain) {
    run_and_free(pretend(TWO_DOMAINS, 4));
    cr_assert_arr_eq(cpus_of, ((int[]){CPU_0, CPU_0, CPU_1, CPU_1}), sizeof cpus_of);
}

Test(placement, a_plan_that_leaves_cores_free_is_bound_to_no_one_core) {
    run_and_free(pretend("node:1 core:2 pu:1", 1));
    cr_assert_eq(cpus_of[0], BOTH_CPUS);
    cr_assert_eq(policy_of_page(1), MPOL_DEFAULT);
}

Test(placement, a_plan_that_leaves_domains_free_is_bound_to_no_one_domain) {
    run_and_free(pretend(TWO_DOMAINS, 1));
    cr_assert_eq(cpus_of[0], BOTH_CPUS);
    cr_assert_eq(policy_of_page(1), MPOL_DEFAULT);
}

Test(placement, a_described_machine_runs_unpinned) {
    setenv("HWLOC_THISSYSTEM", "1", 1);
    run_and_free(machine_described(TWO_DOMAINS, 0));
    cr_assert(cpus_of[0] == BOTH_CPUS && cpus_of[1] == BOTH_CPUS);
    cr_assert_eq(policy_of_page(1), MPOL_DEFAULT);
}

Test(placement, the_users_memory_policy_stands) {
    unsigned long node_0 = 1;
    cr_assert_eq(set_mempolicy(MPOL_INTERLEAVE, &node_0, 8 * sizeof node_0), 0);
    run_and_free(pretend(TWO_DOMAINS, 0));
    cr_assert_eq(cpus_of[1], CPU_1);
    cr_assert_eq(policy_of_page(1), MPOL_DEFAULT);
}

Test(placement, works_quietly_where_pinning_is_forbidden, .init = cr_redirect_stderr) {
    forbid(SYS_sched_setaffinity);
    run_and_free(machine_here(2));
    cr_assert(cpus_of[0] == BOTH_CPUS && cpus_of[1] == BOTH_CPUS);
    cr_assert_stderr_eq_str("");
}

Test(placement, works_quietly_where_mbind_is_forbidden, .init = cr_redirect_stderr) {
    forbid(SYS_mbind);
    run_and_free(pretend(TWO_DOMAINS, 0));
    cr_assert(cpus_of[0] == CPU_0 && cpus_of[1] == CPU_1);
    cr_assert_eq(policy_of_page(1), MPOL_DEFAULT);
    cr_assert_stderr_eq_str("");
}

Test(placement, measuring_gives_the_affinity_back) {
    passel_machine *machine = pretend("node:1 core:2 pu:1", 0);
    passel_error error;
    cr_assert_eq(passel_machine_measure(machine, &error), PASSEL_OK, "%s", error.message);
    cr_assert_eq(passel_machine_layout(machine)->link_costs[0], 10);
    observe(NULL, 1);
    cr_assert_eq(cpus_of[1], BOTH_CPUS);
    passel_machine_free(machine);
}

Test(placement, measuring_refuses_memory_that_lands_on_another_node) {
    passel_machine *machine = pretend("node:2(indexes=0,999) core:1 pu:1", 0);
    passel_error error;
    cr_assert_eq(passel_machine_measure(machine, &error), PASSEL_NO_MEMORY);
    cr_assert(strstr(error.message, "node 999"), "%s", error.message);
    cr_assert_null(passel_machine_layout(machine)->link_rates);
    passel_machine_free(machine);
}

Test(placement, measuring_refuses_to_run_unpinned) {
    passel_machine *machine = machine_here(0);
    forbid(SYS_sched_setaffinity);
    passel_error error;
    cr_assert_eq(passel_machine_measure(machine, &error), PASSEL_IO_FAILED);
    passel_machine_free(machine);
}

static void note_policy(void *policies, int worker) {
    get_mempolicy((int *)policies + worker, NULL, 0, NULL, 0);
}

Test(placement, a_benchmarks_placement_pins_even_one_worker) {
    passel_machine *machine = pretend("node:1 core:2 pu:1", 1);
    passel_error error;
    cr_assert_eq(passel_machine_place(machine, "remote", &error), PASSEL_BAD_USAGE);
    cr_assert_eq(passel_machine_place(machine, "local", &error), PASSEL_OK);
    run_and_free(machine);
    cr_assert_eq(cpus_of[0], CPU_0);
}

Test(placement, a_benchmarks_memory_policy_ends_with_the_team) {
    passel_machine *machine = pretend(TWO_DOMAINS, 0);
    passel_error error;
    team workers;
    int policies[2] = {0};
    cr_assert_eq(passel_machine_place(machine, "interleaved", &error), PASSEL_OK);
    cr_assert_eq(team_start(&workers, machine, &error), PASSEL_OK);
    team_run(&workers, note_policy, policies);
    team_stop(&workers);
    cr_assert(policies[0] == MPOL_INTERLEAVE && policies[1] == MPOL_INTERLEAVE);
    note_policy(policies, 0);
    cr_assert_eq(policies[0], MPOL_DEFAULT);
    passel_machine_free(machine);
}

Test(placement, a_benchmarks_placement_never_fails_quietly) {
    passel_machine *machine = pretend(TWO_DOMAINS, 0);
    passel_error error;
    team workers;
    cr_assert_eq(passel_machine_place(machine, "interleaved", &error), PASSEL_OK);
    forbid(SYS_set_mempolicy);
    cr_assert_eq(team_start(&workers, machine, &error), PASSEL_IO_FAILED);
    observe(NULL, 1);
    cr_assert_eq(cpus_of[1], BOTH_CPUS);
    passel_machine_free(machine);
}
