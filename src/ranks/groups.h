/* Workers, leaders and the group generator: a sum that ranks update without all waiting.
 *
 * A rank works, hands its change to its leader, and waits for an answer. Every leader keeps the
 * sum of all changes so far. Rank 0 hears who is ready, and announces groups. A group adds up its
 * changes, these reach every leader's sum, and its ranks get their answers from that. Leaders take
 * the groups in one order, so their sums have the same bits and no two wait for each other. */
#ifndef PASSEL_RANKS_GROUPS_H
#define PASSEL_RANKS_GROUPS_H

#include "base/arena.h"
#include "ranks/all_reduce.h"

/* What PSRA-HGADMM and its baselines differ in. */
typedef struct {
    const char *name;
    bool one_leader;  /* rank 0 leads all ranks, and not its host's alone */
    bool whole_hosts; /* a leader reports for all its ranks at once, and only a group's leaders add
                       * up; otherwise ranks report singly, and all leaders do */
    all_reduce_kind all_reduce;
} group_route;

/* NULL if the exchange has no leaders. */
const group_route *group_route_named(const char *name);

typedef struct {
    const group_route *route;
    int size;      /* hosts or ranks in a group; 0 is half of them */
    int staleness; /* the groups in a row that one may miss; 0 is 5 */
} group_plan;

typedef struct {
    void *context;
    int64_t count; /* of each vector */
    float *change;
    double *answer; /* the last that this rank got */
    /* A short part of the work, so that messages never wait long. True once `change` is ready. */
    bool (*work)(void *context);
    void (*add)(void *context, const float *changes);
    void (*answer_into)(void *context, double *answer);
} group_client;

typedef struct group_state group_state;

/* `kind` replaces the route's, unless it is ALL_REDUCE_AUTO. Check `memory->failed` afterwards. */
group_state *groups_start(rank_set *ranks, group_plan wanted, all_reduce_kind kind,
                          group_client client, arena *memory);
/* By all ranks together: about `rounds` turns for each, the quick taking more than the slow. All
 * are in the last group, so they end with the same answer and no message under way. */
void groups_run(group_state *groups, int rounds);

#endif
