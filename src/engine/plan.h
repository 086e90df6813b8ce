/* Who works on which replica, and how the replicas meet. Plain data, so any machine's plan can run
 * on any other. */
#ifndef PASSEL_ENGINE_PLAN_H
#define PASSEL_ENGINE_PLAN_H

#include "base/arena.h"
#include "base/numbers.h"
#include "passel.h"

/* One NUMA domain's workers with their replicas, or several domains' if replicas are fewer. Where
 * the replicas of a single domain mix by a design, each is an agent. */
typedef struct {
    span workers, replicas;
} agent;

typedef struct {
    int agent, replica;
    span sharers; /* the workers on this replica */
} post;

typedef struct exchange exchange;

typedef struct {
    int worker_count, replica_count, agent_count;
    agent *agents;
    post *posts;    /* by worker */
    bool lock_free; /* sharers update at once; otherwise the first of them does all their rows */
    bool repeatable;

    const exchange *exchange;
    const passel_design *design; /* for sampled mixing */
    double *link_costs;          /* between agents; 10 is local */
    int rounds;                  /* exchanges in an epoch; 0 leaves it to the rule */
} plan;

/* Makes `agents`, no more than `replicas`, out of the domains that have workers. With `by_domain`
 * false it cuts the workers into like groups. Check `memory->failed` afterwards. */
plan plan_make(const passel_layout *layout, int replicas, int agents, bool by_domain,
               arena *memory);

#endif
