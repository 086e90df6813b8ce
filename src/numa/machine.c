/* Turns a topology into a plan: domains, and a seat for each worker and each real thread. */
#include "numa/machine.h"

#include "base/error.h"
#include "base/numbers.h"
#include "numa/pages.h"
#include "numa/quota.h"
#include "numa/sharing.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

typedef struct {
    seat *seats;
    int count;
    int core_count;
} seating;

static int compare(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int by_node_then_cpu(const void *left, const void *right) {
    const seat *a = left, *b = right;
    int order = compare(a->node->os_index, b->node->os_index);
    return order ? order : compare(a->cpu, b->cpu);
}

/* Cores before their further hardware threads, and the domains in turn. */
static int by_preference(const void *left, const void *right) {
    const seat *a = left, *b = right;
    if (a->sibling != b->sibling)
        return compare(a->sibling, b->sibling);
    return a->turn != b->turn ? compare(a->turn, b->turn) : compare(a->domain, b->domain);
}

static int by_domain(const void *left, const void *right) {
    const seat *a = left, *b = right;
    return a->domain != b->domain ? compare(a->domain, b->domain) : by_preference(a, b);
}

static seating list_seats(passel_machine *machine) {
    const topology *loaded = &machine->topology;
    int cpu_count = hwloc_get_nbobjs_by_type(loaded->hwloc, HWLOC_OBJ_PU);
    seating all = {.seats = ARENA_ARRAY(&machine->memory, seat, cpu_count)};
    /* hwloc lists a core's hardware threads together. */
    for (int i = 0; all.seats && i < cpu_count; i++) {
        hwloc_obj_t cpu = hwloc_get_obj_by_type(loaded->hwloc, HWLOC_OBJ_PU, (unsigned)i);
        if (!hwloc_bitmap_isset(loaded->usable, cpu->os_index))
            continue;
        seat *next = &all.seats[all.count++];
        *next = (seat){.cpu = (int)cpu->os_index,
                       .core = topology_core(loaded, cpu),
                       .node = topology_home_node(loaded, cpu)};
        if (next > all.seats && next[-1].core == next->core)
            next->sibling = next[-1].sibling + 1;
        all.core_count += next->sibling == 0;
    }
    return all;
}

/* Fills `domains` and `cpus`, leaves the seats in order of preference, and counts the domains. */
static int group_seats(seating all, passel_domain *domains, int *cpus) {
    qsort(all.seats, (size_t)all.count, sizeof(seat), by_node_then_cpu);
    int count = 0;
    for (int i = 0; i < all.count; i++) {
        seat *next = &all.seats[i];
        if (i == 0 || next[-1].node != next->node)
            domains[count++] = (passel_domain){.node = (int)next->node->os_index, .cpus = cpus + i};
        next->domain = count - 1;
        for (int back = 1; back <= domains[next->domain].cpu_count; back++)
            next->turn += next[-back].sibling == next->sibling;
        domains[next->domain].cpu_count++;
        cpus[i] = next->cpu;
    }
    qsort(all.seats, (size_t)all.count, sizeof(seat), by_preference);
    return count;
}

/* The `count` best seats, starting over once all are taken. */
static seat *choose_seats(arena *memory, seating all, int count) {
    seat *chosen = ARENA_ARRAY(memory, seat, count);
    if (!chosen)
        return NULL;
    for (int i = 0; i < count; i++)
        chosen[i] = all.seats[i % all.count];
    qsort(chosen, (size_t)count, sizeof(seat), by_domain);
    return chosen;
}

static bool lay_out(passel_machine *machine, seating all, int worker_count) {
    arena *memory = &machine->memory;
    passel_domain *domains = ARENA_ARRAY(memory, passel_domain, all.count);
    int *cpus = ARENA_ARRAY(memory, int, all.count);
    int *worker_cpus = ARENA_ARRAY(memory, int, worker_count);
    if (memory->failed)
        return false;
    int domain_count = group_seats(all, domains, cpus);
    const seat *chosen = choose_seats(memory, all, worker_count);
    int64_t link_count = (int64_t)domain_count * domain_count;
    double *costs = ARENA_ARRAY(memory, double, link_count);
    if (!chosen || !costs)
        return false;
    for (int worker = 0; worker < worker_count; worker++) {
        worker_cpus[worker] = chosen[worker].cpu;
        domains[chosen[worker].domain].worker_count++;
    }
    for (int i = 1; i < domain_count; i++)
        domains[i].first_worker = domains[i - 1].first_worker + domains[i - 1].worker_count;
    machine->layout = (passel_layout){domain_count, domains, costs, worker_count, worker_cpus};
    return topology_link_costs(&machine->topology, domains, domain_count, costs);
}

/* Every process plans the same first seats. So a plan binds only as tightly as it fills the
 * machine, and the kernel keeps processes apart in the room that is left. */
static bind_scope choose_scope(const passel_machine *machine, int core_count) {
    if (!machine->topology.is_here || machine->topology.crowded ||
        (machine->thread_count < machine->layout.domain_count && !machine->ranks))
        return BIND_NOTHING;
    return machine->thread_count < core_count ? BIND_DOMAIN : BIND_CORE;
}

static passel_status plan(passel_machine *machine, int workers, passel_error *error) {
    int neighbours = machine->ranks ? sharing_divide_cores(&machine->topology, machine->ranks) : 1;
    seating all = list_seats(machine);
    int quota = (int)max_of(1, quota_cpus("/proc/self") / max_of(1, neighbours));
    if (workers == 0) {
        workers = machine->topology.crowded ? 1 : (int)min_of(all.core_count, PASSEL_MAX_WORKERS);
        workers = machine->topology.is_here ? (int)min_of(workers, quota) : workers;
    }
    /* Sums over features follow the workers, and must come out the same on every rank. */
    workers = (int)ranks_least(machine->ranks, workers ? workers : 1);
    if (!all.seats || neighbours == 0)
        return FAIL_NO_MEMORY(error);
    if (all.count == 0)
        return FAIL(error, PASSEL_BAD_DATA, "the topology has no usable CPU");
    int64_t runnable =
        min_of(min_of(machine->topology.affinity_cpus, quota), omp_get_thread_limit());
    machine->thread_count = (int)min_of(workers, runnable);
    if (!lay_out(machine, all, workers))
        return FAIL_NO_MEMORY(error);
    machine->thread_seats = choose_seats(&machine->memory, all, machine->thread_count);
    machine->scope = choose_scope(machine, all.core_count);
    return machine->thread_seats ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

static bool layouts_differ(const passel_machine *machine) {
    const passel_layout *layout = &machine->layout;
    size_t links = (size_t)layout->domain_count * layout->domain_count;
    uint64_t hash = XXH3_64bits(layout->link_costs, links * sizeof *layout->link_costs);
    for (int k = 0; k < layout->domain_count; k++)
        hash = XXH3_64bits_withSeed(&layout->domains[k].worker_count, sizeof(int), hash);
    return ranks_differ(machine->ranks, hash);
}

static passel_status load_and_plan(passel_machine *machine, const char *xml_path, int threads,
                                   passel_error *error) {
    if (passel_machine_agree(machine, topology_load(&machine->topology, xml_path, error), error) ||
        passel_machine_agree(machine, plan(machine, threads, error), error))
        return error->status;
    machine->unlike = layouts_differ(machine);
    return PASSEL_OK;
}

passel_status passel_machine_join(const passel_transport *transport, const char *xml_path,
                                  int threads, passel_machine **machine, passel_error *error) {
    *machine = NULL;
    if (threads < 0 || threads > PASSEL_MAX_WORKERS)
        return FAIL(error, PASSEL_BAD_USAGE, "threads must be from 1 to %d, not %d",
                    PASSEL_MAX_WORKERS, threads);
    passel_machine *opened = calloc(1, sizeof *opened);
    if (!opened)
        return FAIL_NO_MEMORY(error);
    if (transport && transport->rank_count > 1)
        opened->ranks = ARENA_ARRAY(&opened->memory, rank_set, 1);
    if (opened->ranks)
        *opened->ranks = ranks_start(transport);
    passel_status status = opened->memory.failed ? FAIL_NO_MEMORY(error)
                                                 : load_and_plan(opened, xml_path, threads, error);
    if (status == PASSEL_OK)
        *machine = opened;
    else
        passel_machine_free(opened);
    return status;
}

passel_status passel_machine_open(const char *xml_path, int threads, passel_machine **machine,
                                  passel_error *error) {
    return passel_machine_join(NULL, xml_path, threads, machine, error);
}

passel_status passel_machine_agree(const passel_machine *machine, passel_status status,
                                   passel_error *error) {
    return ranks_share_failure(machine->ranks, status, error);
}

/* A rotation gives every domain's memory as many readers as before. */
static int costliest_rotation(const passel_layout *layout) {
    int count = layout->domain_count, best = 1;
    double highest = 0;
    for (int shift = 1; shift < count; shift++) {
        double cost = 0;
        for (int from = 0; from < count; from++)
            cost += layout->link_costs[from * count + (from + shift) % count];
        best = cost > highest ? shift : best;
        highest = cost > highest ? cost : highest;
    }
    return best;
}

static const char *find_obstacle(const passel_machine *machine, memory_placement wanted) {
    if (!machine->topology.is_here)
        return "this machine, not a described one";
    if (machine->thread_count < machine->layout.worker_count)
        return "a CPU for every thread";
    if (wanted != PLACE_LOCAL && machine->layout.domain_count == 1)
        return "more than one NUMA domain";
    if (machine->layout.domain_count > 1 && !pages_undirected())
        return "leave to set memory policies, and none set by numactl";
    return NULL;
}

passel_status passel_machine_place(passel_machine *machine, const char *placement,
                                   passel_error *error) {
    static const char *const NAMES[] = {
        [PLACE_LOCAL] = "local", [PLACE_INTERLEAVED] = "interleaved", [PLACE_REMOTE] = "remote"};
    memory_placement wanted = PLACE_REMOTE;
    while (wanted != PLACE_AS_POSSIBLE && strcmp(NAMES[wanted], placement) != 0)
        wanted--;
    if (wanted == PLACE_AS_POSSIBLE)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "unknown placement '%s'; choose from local, interleaved, remote", placement);
    const char *obstacle = find_obstacle(machine, wanted);
    if (obstacle)
        return FAIL(error, PASSEL_BAD_USAGE, "%s placement needs %s", placement, obstacle);
    machine->placement = wanted;
    machine->scope = BIND_CORE;
    machine->domain_shift = wanted == PLACE_REMOTE ? costliest_rotation(&machine->layout) : 0;
    return PASSEL_OK;
}

void passel_machine_limit_threads(passel_machine *machine, int most) {
    if (most < 1 || most >= machine->thread_count)
        return;
    machine->thread_count = most;
    machine->scope = BIND_NOTHING;
}

double passel_memory_limit(void) {
    return quota_bytes("/proc/self");
}

const passel_layout *passel_machine_layout(const passel_machine *machine) {
    return &machine->layout;
}

void passel_machine_free(passel_machine *machine) {
    if (!machine)
        return;
    topology_release(&machine->topology);
    ranks_release(machine->ranks);
    arena_release(&machine->memory);
    free(machine);
}
