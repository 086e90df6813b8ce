/* Times how fast one pinned thread in each domain reads the memory of each domain. */
#include "base/clock.h"
#include "base/error.h"
#include "base/numbers.h"
#include "numa/layout.h"
#include "numa/machine.h"
#include "numa/pages.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { SLICES = 16, LEAST_BYTES = 64 << 20, MOST_BYTES = 1 << 30, WORDS_PER_LINE = 8 };

typedef struct {
    const passel_machine *machine;
    hwloc_bitmap_t cpus; /* scratch */
    int64_t slice_words;
    double *rates;
} survey;

/* Four times the last cache, so that at most a quarter of the slices can be served from one. */
static int64_t choose_slice_words(void) {
    int64_t bytes = min_of(max_of(4 * sysconf(_SC_LEVEL3_CACHE_SIZE), LEAST_BYTES), MOST_BYTES);
    return bytes / SLICES / (int64_t)sizeof(uint64_t);
}

static passel_status move_to(const survey *job, const passel_domain *domain, passel_error *error) {
    if (hwloc_bitmap_only(job->cpus, (unsigned)domain->cpus[0]) != 0 ||
        hwloc_set_cpubind(job->machine->topology.hwloc, job->cpus, HWLOC_CPUBIND_THREAD) != 0)
        return FAIL(error, PASSEL_IO_FAILED, "cannot measure links: pinning to CPU %d failed: %s",
                    domain->cpus[0], strerror(errno));
    return PASSEL_OK;
}

/* Where the kernel will neither take a preference nor say where a page is, as in many containers,
 * writing from the domain's own CPU still puts the pages there. */
static passel_status fill_in(const survey *job, const passel_domain *domain, uint64_t *words,
                             passel_error *error) {
    size_t bytes = SLICES * job->slice_words * sizeof *words;
    if (move_to(job, domain, error))
        return error->status;
    pages_prefer(words, bytes, domain->node);
    memset(words, 1, bytes);
    for (int slice = 0; slice < SLICES; slice++) {
        int node = page_node(words + slice * job->slice_words + job->slice_words / 2);
        if (node >= 0 && node != domain->node)
            return FAIL(error, PASSEL_NO_MEMORY,
                        "cannot measure links: node %d does not grant %zu MiB of its memory",
                        domain->node, bytes >> 20);
    }
    return PASSEL_OK;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* One load moves a whole cache line. The median drops slices that were cached or interrupted. */
static double read_rate(const volatile uint64_t *words, int64_t slice_words) {
    double seconds[SLICES];
    for (int slice = 0; slice < SLICES; slice++, words += slice_words) {
        double start = clock_seconds();
        for (int64_t i = 0; i < slice_words; i += WORDS_PER_LINE)
            (void)words[i];
        seconds[slice] = clock_seconds() - start;
    }
    qsort(seconds, SLICES, sizeof *seconds, by_value);
    return (double)(slice_words * sizeof *words) / fmax(seconds[SLICES / 2], 1e-9) / 1e9;
}

static passel_status measure_memory_of(const survey *job, int owner, passel_error *error) {
    const passel_layout *layout = &job->machine->layout;
    arena memory = {0};
    uint64_t *words = ARENA_ARRAY(&memory, uint64_t, SLICES * job->slice_words);
    passel_status status =
        words ? fill_in(job, &layout->domains[owner], words, error) : FAIL_NO_MEMORY(error);
    for (int reader = 0; reader < layout->domain_count && status == PASSEL_OK; reader++) {
        status = move_to(job, &layout->domains[reader], error);
        job->rates[reader * layout->domain_count + owner] = read_rate(words, job->slice_words);
    }
    arena_release(&memory);
    return status;
}

static passel_status measure_all(survey *job, passel_error *error) {
    hwloc_topology_t hwloc = job->machine->topology.hwloc;
    hwloc_bitmap_t before = hwloc_bitmap_alloc();
    job->cpus = hwloc_bitmap_alloc();
    bool ready = before && job->cpus && hwloc_get_cpubind(hwloc, before, HWLOC_CPUBIND_THREAD) == 0;
    passel_status status =
        ready ? PASSEL_OK
              : FAIL(error, PASSEL_IO_FAILED, "cannot measure links: %s", strerror(errno));
    for (int owner = 0; owner < job->machine->layout.domain_count && status == PASSEL_OK; owner++)
        status = measure_memory_of(job, owner, error);
    if (ready)
        hwloc_set_cpubind(hwloc, before, HWLOC_CPUBIND_THREAD);
    hwloc_bitmap_free(job->cpus);
    hwloc_bitmap_free(before);
    return status;
}

passel_status passel_machine_measure(passel_machine *machine, passel_error *error) {
    if (!machine->topology.is_here)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "only this machine's links can be measured, not those of one that --machine "
                    "or HWLOC_XMLFILE describes");
    int count = machine->layout.domain_count;
    int64_t links = (int64_t)count * count;
    double *rates = ARENA_ARRAY(&machine->memory, double, links);
    double *costs = ARENA_ARRAY(&machine->memory, double, links);
    if (!rates || !costs)
        return FAIL_NO_MEMORY(error);
    survey job = {.machine = machine, .slice_words = choose_slice_words(), .rates = rates};
    if (measure_all(&job, error))
        return error->status;
    for (int reader = 0; reader < count; reader++) {
        const double *row = rates + (int64_t)reader * count;
        for (int owner = 0; owner < count; owner++)
            costs[reader * count + owner] = LOCAL_LINK_COST * (row[reader] / row[owner]);
    }
    machine->layout.link_rates = rates;
    machine->layout.link_costs = costs;
    return PASSEL_OK;
}
