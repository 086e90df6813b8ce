#ifndef PASSEL_NUMA_MACHINE_H
#define PASSEL_NUMA_MACHINE_H

#include "base/arena.h"
#include "numa/topology.h"
#include "ranks/ranks.h"

/* A usable hardware thread. */
typedef struct {
    int cpu;
    int domain;
    int sibling; /* how many usable hardware threads precede it on its core */
    int turn;    /* how many of its domain's seats with the same `sibling` precede it */
    hwloc_obj_t core, node;
} seat;

/* What a thread is bound to. */
typedef enum { BIND_NOTHING, BIND_DOMAIN, BIND_CORE } bind_scope;

/* Where a worker's memory goes. All but the first are for benchmarks, and must succeed. */
typedef enum { PLACE_AS_POSSIBLE, PLACE_LOCAL, PLACE_INTERLEAVED, PLACE_REMOTE } memory_placement;

struct passel_machine {
    arena memory;
    topology topology;
    passel_layout layout;
    int thread_count;
    const seat *thread_seats; /* ordered by domain, like the workers */
    bind_scope scope;
    memory_placement placement;
    int domain_shift; /* a worker's memory lies this many domains further round */
    rank_set *ranks;  /* NULL for a lone process */
    bool unlike;      /* the ranks' workers lie differently in their domains */
};

#endif
