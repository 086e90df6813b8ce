#include "numa/topology.h"

#include "base/error.h"
#include "base/limits.h"
#include "numa/topology_check.h"

#include <errno.h>
#include <hwloc/glibc-sched.h>
#include <omp.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

/* ACPI's scale, which Linux also assumes where the firmware is silent. */
enum { LOCAL_COST = 10, REMOTE_COST = 20 };

static passel_status load_xml(hwloc_topology_t hwloc, const whole_text *xml, passel_error *error) {
    if (topology_check(xml, error))
        return error->status;
    /* The length counts the newline and the NUL. */
    if (hwloc_topology_set_xmlbuffer(hwloc, xml->begin, (int)(xml->end - xml->begin) + 2) != 0 ||
        hwloc_topology_load(hwloc) != 0)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: not an hwloc topology; 'lstopo --of xml' writes one", xml->name);
    if (hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_PU) > MAX_CPUS ||
        hwloc_get_nbobjs_by_type(hwloc, HWLOC_OBJ_NUMANODE) > MAX_NODES)
        return FAIL(error, PASSEL_BAD_DATA, "%s: more than %d CPUs or %d NUMA nodes, the limits",
                    xml->name, MAX_CPUS, MAX_NODES);
    return PASSEL_OK;
}

/* Left to itself, hwloc would read an endless file until memory ran out. */
static passel_status load_described(hwloc_topology_t hwloc, const char *path, passel_error *error) {
    whole_text xml;
    passel_status status = whole_text_read(&xml, path, "topology", MAX_TOPOLOGY_MIB, error);
    if (!status)
        status = load_xml(hwloc, &xml, error);
    buffer_release(&xml.memory);
    return status;
}

static passel_status load_here(hwloc_topology_t hwloc, passel_error *error) {
    /* Caches cost many reads of sysfs, and the x86 component moves the caller to every CPU. */
    hwloc_topology_set_cache_types_filter(hwloc, HWLOC_TYPE_FILTER_KEEP_NONE);
    hwloc_topology_set_components(hwloc, HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
    if (hwloc_topology_load(hwloc) != 0)
        return FAIL(error, PASSEL_IO_FAILED, "cannot read this machine's topology: %s",
                    strerror(errno));
    return PASSEL_OK;
}

/* OpenMP binds the first thread before main() if asked to, but its places cover the old mask. */
static void add_openmp_places(cpu_set_t *mask, size_t bytes) {
    for (int place = 0; place < omp_get_num_places(); place++) {
        int cpus[MAX_CPUS];
        omp_get_place_proc_ids(place, cpus);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET_S(cpus[i], bytes, mask);
    }
}

/* hwloc's own call reports nothing real on a described machine. */
static void read_affinity(topology *loaded) {
    cpu_set_t mask[MAX_CPUS / CPU_SETSIZE];
    if (sched_getaffinity(0, sizeof mask, mask) != 0) {
        hwloc_bitmap_fill(loaded->usable);
        loaded->affinity_cpus = omp_get_num_procs();
        return;
    }
    if (omp_get_proc_bind() != omp_proc_bind_false)
        add_openmp_places(mask, sizeof mask);
    loaded->affinity_cpus = CPU_COUNT_S(sizeof mask, mask);
    hwloc_cpuset_from_glibc_sched_affinity(loaded->hwloc, loaded->usable, mask, sizeof mask);
}

passel_status topology_load(topology *loaded, const char *xml_path, passel_error *error) {
    loaded->usable = hwloc_bitmap_alloc();
    if (!loaded->usable || hwloc_topology_init(&loaded->hwloc) != 0)
        return FAIL_NO_MEMORY(error);
    /* A node whose memory is forbidden may still have CPUs that are not. */
    hwloc_topology_set_flags(loaded->hwloc, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* Left to itself, hwloc would answer a bad HWLOC_XMLFILE with the real machine. */
    const char *path = xml_path ? xml_path : getenv("HWLOC_XMLFILE");
    bool described = xml_path || (path && *path);
    passel_status status =
        described ? load_described(loaded->hwloc, path, error) : load_here(loaded->hwloc, error);
    if (status != PASSEL_OK)
        return status;
    loaded->is_here = !xml_path && hwloc_topology_is_thissystem(loaded->hwloc);
    read_affinity(loaded);
    if (!loaded->is_here)
        hwloc_bitmap_fill(loaded->usable);
    hwloc_const_cpuset_t allowed = hwloc_topology_get_allowed_cpuset(loaded->hwloc);
    if (hwloc_bitmap_and(loaded->usable, loaded->usable, allowed) != 0)
        return FAIL_NO_MEMORY(error);
    return PASSEL_OK;
}

/* GPU, high-bandwidth and expander memory claim the CPUs of the ordinary nodes near them. So the
 * narrowest claim wins, then ordinary memory, then the lower number. */
static bool is_closer(hwloc_obj_t node, hwloc_obj_t rival) {
    int wider = hwloc_bitmap_weight(node->cpuset) - hwloc_bitmap_weight(rival->cpuset);
    if (wider != 0)
        return wider < 0;
    bool ordinary = !node->subtype || strcmp(node->subtype, "DRAM") == 0;
    bool rival_ordinary = !rival->subtype || strcmp(rival->subtype, "DRAM") == 0;
    return ordinary != rival_ordinary ? ordinary : node->os_index < rival->os_index;
}

hwloc_obj_t topology_home_node(const topology *loaded, hwloc_obj_t cpu) {
    hwloc_obj_t first = hwloc_get_obj_by_type(loaded->hwloc, HWLOC_OBJ_NUMANODE, 0);
    hwloc_obj_t home = NULL;
    for (hwloc_obj_t node = first; node; node = node->next_cousin)
        if (hwloc_bitmap_isset(node->cpuset, cpu->os_index) && (!home || is_closer(node, home)))
            home = node;
    return home ? home : first;
}

hwloc_obj_t topology_core(const topology *loaded, hwloc_obj_t cpu) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(loaded->hwloc, HWLOC_OBJ_CORE, cpu);
    return core ? core : cpu;
}

static int position_in(const struct hwloc_distances_s *distances, int node) {
    for (unsigned i = 0; distances && i < distances->nbobjs; i++)
        if (distances->objs[i] && distances->objs[i]->os_index == (unsigned)node)
            return (int)i;
    return -1;
}

bool topology_link_costs(const topology *loaded, const passel_domain *domains, int count,
                         double *costs) {
    struct hwloc_distances_s *distances = NULL;
    unsigned found = 1;
    if (hwloc_distances_get_by_type(loaded->hwloc, HWLOC_OBJ_NUMANODE, &found, &distances,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) != 0)
        return false;
    for (int from = 0; from < count; from++) {
        int row = position_in(distances, domains[from].node);
        for (int to = 0; to < count; to++) {
            int column = position_in(distances, domains[to].node);
            double assumed = from == to ? LOCAL_COST : REMOTE_COST;
            *costs++ = row < 0 || column < 0
                           ? assumed
                           : (double)distances->values[(size_t)row * distances->nbobjs + column];
        }
    }
    if (distances)
        hwloc_distances_release(loaded->hwloc, distances);
    return true;
}

void topology_release(topology *loaded) {
    if (loaded->hwloc)
        hwloc_topology_destroy(loaded->hwloc);
    hwloc_bitmap_free(loaded->usable);
}
