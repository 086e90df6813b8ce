/* Reduce-scatter, then gather: each worker averages a range of the features, and hands it back to
 * all. A domain's replicas are added up first, so that one view of each crosses the machine. */
#include "engine/exchange.h"

#include <string.h>

static void sum_within_agent(void *context, int worker) {
    const replica_set *replicas = context;
    const agent *own = agent_of(replicas, worker);
    span part = part_for(all_features(replicas), worker, own->workers);
    for (int64_t k = own->replicas.begin + 1; k < own->replicas.end; k++)
        add_into(replicas->view[own->replicas.begin] + part.begin, replicas->view[k] + part.begin,
                 span_size(part));
}

static void copy_within_agent(void *context, int worker) {
    const replica_set *replicas = context;
    const agent *own = agent_of(replicas, worker);
    span part = part_for(all_features(replicas), worker, own->workers);
    for (int64_t k = own->replicas.begin + 1; k < own->replicas.end; k++)
        memcpy(replicas->view[k] + part.begin, replicas->view[own->replicas.begin] + part.begin,
               span_size(part) * sizeof(float));
}

/* The views that meet: each agent's first, or on one domain all of them. */
static int party_count(const plan *seating) {
    return seating->agent_count > 1 ? seating->agent_count : seating->replica_count;
}

static float *party_view(const replica_set *replicas, int party) {
    const plan *seating = replicas->seating;
    return replicas->view[seating->agent_count > 1 ? seating->agents[party].replicas.begin : party];
}

static span range_of(const replica_set *replicas, int worker) {
    return span_part(all_features(replicas), worker, replicas->seating->worker_count);
}

static void reduce_range(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    const plan *seating = replicas->seating;
    span own = range_of(replicas, worker);
    int parties = party_count(seating);
    int home =
        seating->agent_count > 1 ? seating->posts[worker].agent : seating->posts[worker].replica;
    float divisor = (float)seating->replica_count;
    tally found = {0};
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t count = min_of(TILE, own.end - first);
        float *mean = party_view(replicas, home) + first;
        for (int other = 1; other < parties; other++)
            add_into(mean, party_view(replicas, (home + other) % parties) + first, count);
        for (int64_t j = 0; parties > 1 && j < count; j++)
            mean[j] /= divisor;
        job->step(job->context, (span){first, first + count}, mean, &found);
        for (int other = 1; other < parties; other++)
            memcpy(party_view(replicas, (home + other) % parties) + first, mean,
                   count * sizeof *mean);
    }
    replicas->task->tallies[worker] = found;
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    const team *workers = replicas->task->workers;
    const plan *seating = replicas->seating;
    bool two_levels = party_count(seating) < seating->replica_count;
    if (two_levels)
        team_run(workers, sum_within_agent, replicas);
    team_run(workers, reduce_range, &(mix_job){replicas, step, context});
    if (two_levels)
        team_run(workers, copy_within_agent, replicas);
    for (int worker = 0; worker < seating->worker_count; worker++)
        for (int other = 0; other < seating->agent_count; other++)
            exchange_count(replicas, other, seating->posts[worker].agent,
                           2 * span_size(range_of(replicas, worker)));
}

const exchange EXCHANGE_ALL_REDUCE = {.name = "all-reduce", .exact = true, .mix = mix};
