/* What the exchanges that leave the agents apart share. An agent posts the mean of its views, which
 * is all that it sends, and then settles on a mix of the posts that it has received. Both steps
 * take in the views' last entry, and each worker does its part of its own agent's. */
#ifndef PASSEL_ENGINE_GOSSIP_H
#define PASSEL_ENGINE_GOSSIP_H

#include "engine/exchange.h"

/* `mixed` starts as the agent's own post of these entries. */
typedef void gossip_mixer(const void *context, int own, span entries, float *mixed);

typedef struct {
    const float *own_post;
    gossip_mixer *mix;
    const void *context;
} gossip_source;

/* Whether the worker's part has the last entry. One worker of each agent does. */
bool gossip_holds_last(const replica_set *replicas, int worker);
void gossip_post(const replica_set *replicas, int worker, float *sent);
/* Returns the tally of the job's step, which may be NULL. */
tally gossip_settle(const mix_job *job, int worker, gossip_source source);

/* Equal posts stay equal to the last bit, however the weight is rounded. */
static inline void gossip_pull(float *restrict mixed, float weight, const float *theirs,
                               const float *own, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        mixed[j] += weight * (theirs[j] - own[j]);
}

#endif
