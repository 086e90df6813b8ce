#include "engine/gossip.h"

#include <string.h>

static span entries_of(const replica_set *replicas, int worker) {
    return part_for((span){0, all_features(replicas).end + 1}, worker,
                    agent_of(replicas, worker)->workers);
}

bool gossip_holds_last(const replica_set *replicas, int worker) {
    span part = entries_of(replicas, worker);
    return span_size(part) > 0 && part.end > all_features(replicas).end;
}

void gossip_post(const replica_set *replicas, int worker, float *sent) {
    span views = agent_of(replicas, worker)->replicas, part = entries_of(replicas, worker);
    for (int64_t first = part.begin; first < part.end; first += TILE) {
        int64_t count = min_of(TILE, part.end - first);
        float *mean = sent + first;
        memcpy(mean, replicas->view[views.begin] + first, count * sizeof *mean);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            add_into(mean, replicas->view[k] + first, count);
        for (int64_t j = 0; span_size(views) > 1 && j < count; j++)
            mean[j] /= (float)span_size(views);
    }
}

static void carry(const replica_set *replicas, span places, const float *before,
                  const float *mixed) {
    for (size_t k = 0; k < COUNT_OF(replicas->carried) && replicas->carried[k]; k++)
        gossip_pull(replicas->carried[k] + places.begin, 1, mixed, before, span_size(places));
}

tally gossip_settle(const mix_job *job, int worker, gossip_source source) {
    const replica_set *replicas = job->replicas;
    int own = replicas->seating->posts[worker].agent;
    span views = agent_of(replicas, worker)->replicas, part = entries_of(replicas, worker);
    int64_t features = all_features(replicas).end;
    tally found = {0};
    for (int64_t first = part.begin; first < part.end; first += TILE) {
        int64_t end = min_of(first + TILE, part.end);
        span places = {own * features + first, own * features + min_of(end, features)};
        float *mixed = replicas->view[views.begin] + first;
        memcpy(mixed, source.own_post + first, (end - first) * sizeof *mixed);
        source.mix(source.context, own, (span){first, end}, mixed);
        carry(replicas, places, source.own_post + first, mixed);
        if (job->step)
            job->step(job->context, places, mixed, &found);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            memcpy(replicas->view[k] + first, mixed, (end - first) * sizeof *mixed);
    }
    return found;
}
