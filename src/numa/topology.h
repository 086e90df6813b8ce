/* What hwloc knows of this machine or of a described one, and which CPUs the process may use. */
#ifndef PASSEL_NUMA_TOPOLOGY_H
#define PASSEL_NUMA_TOPOLOGY_H

#include "passel.h"

#include <hwloc.h>

/* Starts as {0}, and is released even after a failed load. */
typedef struct {
    hwloc_topology_t hwloc;
    hwloc_bitmap_t usable; /* the topology's CPUs that a plan may use */
    bool is_here;          /* false for a described machine */
    int affinity_cpus;     /* how many real CPUs the process may run on */
    bool crowded;          /* with more ranks than cores, so that this one has none of its own */
} topology;

passel_status topology_load(topology *loaded, const char *xml_path, passel_error *error);
/* The NUMA node whose memory serves a hardware thread. */
hwloc_obj_t topology_home_node(const topology *loaded, hwloc_obj_t cpu);
/* The core of a hardware thread, or the thread itself where cores are not reported. */
hwloc_obj_t topology_core(const topology *loaded, hwloc_obj_t cpu);
/* Fills a `count` by `count` matrix. Returns false when out of memory. */
bool topology_link_costs(const topology *loaded, const passel_domain *domains, int count,
                         double *costs);
void topology_release(topology *loaded);

#endif
