#include "machines.h"

#include "base/random.h"
#include "numa/machine.h"

#include <criterion/criterion.h>
#include <sched.h>
#include <stdio.h>

enum { MOST_CPUS = 5 * 6 * 4 };

/* A synthetic machine numbers its hardware threads in order, so a CPU's place is arithmetic. */
typedef struct {
    int nodes, cores, siblings;
} grid;

static int spread(const int *counts, int length) {
    int least = counts[0], most = counts[0];
    for (int i = 1; i < length; i++) {
        least = counts[i] < least ? counts[i] : least;
        most = counts[i] > most ? counts[i] : most;
    }
    return most - least;
}

static void check_even(const passel_layout *layout, grid shape) {
    int on_node[MOST_CPUS] = {0}, on_core[MOST_CPUS] = {0}, on_cpu[MOST_CPUS] = {0};
    int node_cpus = shape.cores * shape.siblings;
    int worker = 0;
    for (int node = 0; node < shape.nodes; node++) {
        const passel_domain *domain = &layout->domains[node];
        cr_assert(domain->node == node && domain->cpu_count == node_cpus);
        cr_assert_eq(domain->first_worker, worker);
        for (int i = 0; i < domain->worker_count; i++) {
            int cpu = layout->worker_cpus[worker++];
            cr_assert_eq(cpu / node_cpus, node);
            on_node[node]++;
            on_core[cpu / shape.siblings]++;
            on_cpu[cpu]++;
        }
    }
    cr_assert_eq(worker, layout->worker_count);
    cr_assert_leq(spread(on_node, shape.nodes), 1);
    cr_assert_leq(spread(on_core, shape.nodes * shape.cores), 1);
    cr_assert_leq(spread(on_cpu, shape.nodes * node_cpus), 1);
}

Test(machine, spreads_workers_evenly_over_domains_cores_and_cpus) {
    random_stream stream = random_open(1, 0);
    for (int round = 0; round < 60; round++) {
        grid shape = {1 + (int)random_below(&stream, 5), 1 + (int)random_below(&stream, 6),
                      1 + (int)random_below(&stream, 4)};
        int threads = (int)random_below(&stream, 2 * shape.nodes * shape.cores * shape.siblings);
        char description[64];
        snprintf(description, sizeof description, "node:%d core:%d pu:%d", shape.nodes, shape.cores,
                 shape.siblings);
        passel_machine *machine = machine_described(description, threads);
        const passel_layout *layout = passel_machine_layout(machine);
        cr_assert_eq(layout->domain_count, shape.nodes);
        cr_assert_eq(layout->worker_count, threads ? threads : shape.nodes * shape.cores);
        check_even(layout, shape);
        passel_machine_free(machine);
    }
}

Test(machine, assumes_link_costs_where_the_firmware_gives_none) {
    passel_machine *machine = machine_described("node:2 core:1 pu:1", 0);
    const double expected[] = {10, 20, 20, 10};
    for (int i = 0; i < 4; i++)
        cr_assert_eq(passel_machine_layout(machine)->link_costs[i], expected[i]);
    passel_machine_free(machine);
}

Test(machine, takes_each_cpu_as_a_core_where_cores_are_not_reported) {
    passel_machine *machine = machine_described("node:2 pu:3", 0);
    cr_assert_eq(passel_machine_layout(machine)->worker_count, 6);
    passel_machine_free(machine);
}

Test(machine, memory_shared_by_several_domains_is_no_domain) {
    passel_machine *machine = machine_described("[numa] pack:2 [numa] core:2 pu:1", 0);
    const passel_layout *layout = passel_machine_layout(machine);
    cr_assert_eq(layout->domain_count, 2);
    cr_assert(layout->domains[0].cpu_count == 2 && layout->domains[1].cpu_count == 2);
    passel_machine_free(machine);
}

Test(machine, keeps_to_the_callers_affinity) {
    cpu_set_t only;
    int cpu = sched_getcpu();
    CPU_ZERO(&only);
    CPU_SET(cpu, &only);
    cr_assert_eq(sched_setaffinity(0, sizeof only, &only), 0);

    passel_machine *machine = machine_here(5);
    const passel_layout *layout = passel_machine_layout(machine);
    cr_assert(layout->domain_count == 1 && layout->domains[0].cpu_count == 1);
    cr_assert_eq(layout->worker_cpus[4], cpu);
    cr_assert_eq(machine->thread_count, 1);
    passel_machine_free(machine);

    machine = machine_described("node:4 core:4 pu:1", 0);
    cr_assert_eq(passel_machine_layout(machine)->worker_count, 16);
    cr_assert_eq(machine->thread_count, 1);
    passel_machine_free(machine);
}

Test(machine, refuses_a_worker_count_out_of_range) {
    passel_machine *machine = machine_here(PASSEL_MAX_WORKERS);
    passel_machine_free(machine);
    passel_error error;
    cr_assert_eq(passel_machine_open(NULL, PASSEL_MAX_WORKERS + 1, &machine, &error),
                 PASSEL_BAD_USAGE);
    cr_assert_null(machine);
    cr_assert_eq(passel_machine_open(NULL, -1, &machine, &error), PASSEL_BAD_USAGE);
}
