/* Who works on which replica, and how the replicas meet. Plain data, so any machine's plan can run
 * on any other. */
#ifndef PASSEL_ENGINE_PLAN_H
#define PASSEL_ENGINE_PLAN_H

#include "base/arena.h"
#include "base/numbers.h"
#include "design/network.h"
#include "design/task_times.h"
#include "ranks/groups.h"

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

/* How the workers on a replica share it. Those from SCHEDULE_CYCLADES on work in batches. */
typedef enum {
    SCHEDULE_SERIAL,
    SCHEDULE_LOCK_FREE,
    SCHEDULE_HOT_COLD,
    SCHEDULE_CYCLADES,
    SCHEDULE_CYCLADES_HOT,
    SCHEDULE_ROUND_ROBIN,
    SCHEDULE_MINI_BATCH,
    SCHEDULE_COUNT
} schedule_kind;

extern const char *const SCHEDULE_NAMES[SCHEDULE_COUNT];

static inline bool schedule_has_batches(schedule_kind kind) {
    return kind >= SCHEDULE_CYCLADES;
}

typedef struct {
    int worker_count, replica_count, agent_count; /* in this rank */
    int rank_count;                               /* all have the same plan */
    agent *agents;
    post *posts; /* by worker */
    schedule_kind schedule;
    int batch_rows; /* 0 leaves it to the schedule */
    bool repeatable;

    const exchange *exchange;
    group_plan groups;           /* its route is NULL unless ranks exchange through leaders */
    const passel_design *design; /* for sampled mixing */
    const network *net;          /* NULL unless the exchange is among neighbours */
    double *link_costs;          /* between agents; 10 is local */
    int rounds;                  /* exchanges in an epoch; 0 leaves it to the rule */

    double delay; /* the mean seconds that are injected into a replica's round */
    task_times delay_times;
} plan;

static inline int plan_all_replicas(const plan *seating) {
    return seating->replica_count * seating->rank_count;
}

/* Ranks that stay apart have one agent each. */
static inline int plan_all_agents(const plan *seating) {
    return seating->agent_count * seating->rank_count;
}

/* Whether the epochs run without barriers: see flow.h. */
static inline bool plan_flows(const plan *seating) {
    return seating->net && seating->rank_count == 1;
}

/* Whether each sharer is dealt its own rows; otherwise the first is dealt them all. */
static inline bool plan_deals_to_sharers(const plan *seating) {
    return seating->schedule == SCHEDULE_LOCK_FREE || seating->schedule == SCHEDULE_HOT_COLD;
}

/* Makes `agents`, no more than `replicas`, out of the domains that have workers. With `by_domain`
 * false it cuts the workers into like groups. Check `memory->failed` afterwards. */
plan plan_make(const passel_layout *layout, int replicas, int agents, bool by_domain,
               arena *memory);

#endif
