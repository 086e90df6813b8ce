#include "numa/team.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/numbers.h"
#include "numa/crew.h"
#include "numa/machine.h"
#include "numa/pages.h"
#include "numa/threads.h"

#include <omp.h>
#include <stdlib.h>

/* What team_stop gives back. */
struct team_binding {
    int was_dynamic;
    bool places_pages;
    crew *crew;
    bool kept;                 /* the crew is gathered */
    hwloc_bitmap_t *seats;     /* what each thread was first bound to; they follow `affinity` */
    hwloc_bitmap_t affinity[]; /* of each thread; NULL where it was left alone */
};

/* Binds the calling thread and notes its old affinity, unless binding fails. */
static void bind_thread(const passel_machine *machine, struct team_binding *binding, int thread) {
    const topology *here = &machine->topology;
    const seat *place = &machine->thread_seats[thread];
    hwloc_obj_t scope = machine->scope == BIND_CORE ? place->core : place->node;
    hwloc_bitmap_t before = hwloc_bitmap_alloc();
    hwloc_bitmap_t after = binding->seats[thread] = hwloc_bitmap_alloc();
    bool bound = before && after && hwloc_bitmap_and(after, scope->cpuset, here->usable) == 0 &&
                 hwloc_get_cpubind(here->hwloc, before, HWLOC_CPUBIND_THREAD) == 0 &&
                 hwloc_set_cpubind(here->hwloc, after, HWLOC_CPUBIND_THREAD) == 0;
    if (bound)
        binding->affinity[thread] = before;
    else
        hwloc_bitmap_free(before);
}

/* Threads that are bound more loosely have room for the kernel to move them. */
static bool all_on_cores(const team *workers) {
    bool bound = workers->machine->scope == BIND_CORE;
    for (int thread = 0; thread < workers->thread_count; thread++)
        bound = bound && workers->binding->affinity[thread];
    return bound;
}

/* Pages should follow a worker only if it stays in one domain, and if the user has set no policy
 * of their own, as numactl does. */
static bool should_place_pages(const team *workers) {
    return workers->layout->domain_count > 1 && workers->binding->affinity[0] &&
           workers->thread_count == workers->worker_count && pages_undirected() &&
           workers->machine->placement != PLACE_INTERLEAVED;
}

static const passel_domain *memory_domain(const passel_machine *machine, int thread) {
    int domain = machine->thread_seats[thread].domain + machine->domain_shift;
    return &machine->layout.domains[domain % machine->layout.domain_count];
}

static bool overrides_first_touch(const passel_machine *machine) {
    return machine->placement == PLACE_INTERLEAVED || machine->placement == PLACE_REMOTE;
}

static bool direct_memory(const passel_machine *machine, int thread) {
    if (machine->placement == PLACE_INTERLEAVED)
        return pages_direct(machine->layout.domains, machine->layout.domain_count);
    return machine->placement != PLACE_REMOTE || pages_direct(memory_domain(machine, thread), 1);
}

/* A benchmark's placement must not fail in silence. */
static passel_status enforce_placement(team *workers, passel_error *error) {
    bool placed = true;
#pragma omp parallel num_threads(workers->thread_count) reduction(&& : placed)
    placed = workers->binding->affinity[omp_get_thread_num()] &&
             direct_memory(workers->machine, omp_get_thread_num());
    if (placed)
        return PASSEL_OK;
    team_stop(workers);
    return FAIL(error, PASSEL_IO_FAILED,
                "the placement needs pinning and memory policies, which are forbidden here");
}

passel_status team_start(team *workers, const passel_machine *machine, passel_error *error) {
    struct team_binding *binding =
        calloc(1, sizeof *binding + 2 * (size_t)machine->thread_count * sizeof(hwloc_bitmap_t));
    *workers = (team){machine, &machine->layout, machine->layout.worker_count, 1, binding};
    if (!binding)
        return FAIL_NO_MEMORY(error);
    binding->seats = binding->affinity + machine->thread_count;
    /* A team of changing size would gain new threads, all on the first one's CPU. */
    binding->was_dynamic = omp_get_dynamic();
    omp_set_dynamic(0);
    /* Nested regions keep no pool, so a binding there would not last. */
    bool binds = machine->scope != BIND_NOTHING && omp_get_level() == 0;
#pragma omp parallel num_threads(threads_obtainable(machine->thread_count))
    {
        int thread = omp_get_thread_num();
        if (thread == 0)
            workers->thread_count = omp_get_num_threads();
        if (binds && omp_get_num_threads() == machine->thread_count)
            bind_thread(machine, binding, thread);
    }
    binding->places_pages = should_place_pages(workers);
    binding->crew = crew_create(workers, all_on_cores(workers) ? binding->seats : NULL);
    if (!binding->crew) {
        team_stop(workers);
        return FAIL_NO_MEMORY(error);
    }
    return machine->placement == PLACE_AS_POSSIBLE ? PASSEL_OK : enforce_placement(workers, error);
}

static double cpu_seconds(void) {
    return clock_read(CLOCK_THREAD_CPUTIME_ID);
}

team_meter team_meter_start(void) {
    return (team_meter){.resumed_at = cpu_seconds()};
}

static void run_step(const team *workers, team_task *task, void *context) {
    if (workers->binding->kept) {
        crew_step(workers->binding->crew, task, context);
        return;
    }
#pragma omp parallel num_threads(workers->thread_count)
    {
        /* OpenBLAS goes parallel unless omp_in_parallel(), which is false on a team of one, or
         * this limit is 1. The limit ends with the region. */
        omp_set_num_threads(1);
        span all = {0, workers->worker_count};
        span own = span_part(all, omp_get_thread_num(), omp_get_num_threads());
        for (int64_t worker = own.begin; worker < own.end; worker++)
            task(context, (int)worker);
    }
}

typedef struct {
    team_task *task;
    void *context;
    _Atomic double busiest;
} metered_step;

static void run_metered(void *context, int worker) {
    metered_step *step = context;
    double start = cpu_seconds();
    step->task(step->context, worker);
    double spent = cpu_seconds() - start, most = step->busiest;
    while (spent > most && !atomic_compare_exchange_weak(&step->busiest, &most, spent))
        continue;
}

void team_run(const team *workers, team_task *task, void *context) {
    team_meter *meter = workers->meter;
    if (!meter) {
        run_step(workers, task, context);
        return;
    }
    double serial = cpu_seconds() - meter->resumed_at;
    metered_step step = {task, context};
    run_step(workers, run_metered, &step);
    *meter = (team_meter){meter->barriers + 1, meter->critical_seconds + serial + step.busiest,
                          cpu_seconds()};
}

/* No region ends here to lift the limit that keeps OpenBLAS serial. */
static passel_status run_in_place(team_body *body, void *context, passel_error *error) {
    int limit = omp_get_max_threads();
    omp_set_num_threads(1);
    passel_status status = body(context, error);
    omp_set_num_threads(limit);
    return status;
}

passel_status team_keep(const team *workers, team_body *body, void *context, passel_error *error) {
    struct team_binding *binding = workers->binding;
    if (binding->kept || workers->thread_count == 1)
        return run_in_place(body, context, error);
    passel_status status = PASSEL_OK;
    crew_call(binding->crew);
#pragma omp parallel num_threads(workers->thread_count)
    {
        int thread = omp_get_thread_num();
        omp_set_num_threads(1);
        crew_join(binding->crew, thread);
        if (thread == 0) {
            /* A nested region may be granted fewer threads than it was before. */
            binding->kept = omp_get_num_threads() == workers->thread_count;
            status = body(context, error);
            binding->kept = false;
            crew_dismiss(binding->crew);
        } else {
            crew_serve(binding->crew, thread);
        }
    }
    return status;
}

void team_wait(const team *workers, bell *signal, uint32_t heard, double until) {
    if (workers->binding->kept)
        crew_wait(workers->binding->crew, omp_get_thread_num(), signal, heard, until);
    else
        bell_sleep(signal, heard, until - clock_seconds());
}

void team_place(const team *workers, int worker, const void *address, size_t bytes) {
    if (workers->binding->places_pages)
        pages_prefer(address, bytes, memory_domain(workers->machine, worker)->node);
}

void team_stop(team *workers) {
    struct team_binding *binding = workers->binding;
    if (!binding)
        return;
    hwloc_topology_t hwloc = workers->machine->topology.hwloc;
#pragma omp parallel num_threads(workers->thread_count)
    {
        hwloc_bitmap_t before = binding->affinity[omp_get_thread_num()];
        if (before)
            hwloc_set_cpubind(hwloc, before, HWLOC_CPUBIND_THREAD);
        hwloc_bitmap_free(before);
        hwloc_bitmap_free(binding->seats[omp_get_thread_num()]);
        if (overrides_first_touch(workers->machine))
            pages_direct(NULL, 0);
    }
    omp_set_dynamic(binding->was_dynamic);
    free(binding->crew);
    free(binding);
    workers->binding = NULL;
}
