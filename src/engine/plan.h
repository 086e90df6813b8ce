/* Who works on which replica. Plain data, so any machine's plan can run on any other. */
#ifndef PASSEL_ENGINE_PLAN_H
#define PASSEL_ENGINE_PLAN_H

#include "base/arena.h"
#include "base/numbers.h"
#include "passel.h"

/* One NUMA domain's workers with their replicas, or several domains' if replicas are fewer. */
typedef struct {
    span workers, replicas;
} agent;

typedef struct {
    int agent, replica;
    span sharers; /* the workers on this replica */
} post;

typedef struct {
    int worker_count, replica_count, agent_count;
    agent *agents;
    post *posts;    /* by worker */
    bool lock_free; /* sharers update at once; otherwise the first of them does all their rows */
    bool repeatable;
} plan;

/* Makes `agents` of the domains that have workers: at most one for each, and for each replica.
 * Check `memory->failed` afterwards. */
plan plan_make(const passel_layout *layout, int replicas, int agents, arena *memory);

#endif
