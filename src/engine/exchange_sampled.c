/* Each round draws one matrix of the design from a stream that all agents share. Only its links
 * move data, and the agents stay apart: what is kept is their mean. */
#include "design/mixing.h"
#include "engine/exchange.h"

#include <string.h>

typedef struct {
    float **posted; /* each agent's mean before the round, for its neighbours to read */
    random_stream stream;
    mixing_link *links;
    int link_count;
} sampled_state;

static void start(replica_set *replicas, arena *memory) {
    const plan *seating = replicas->seating;
    sampled_state *state = replicas->state = ARENA_ARRAY(memory, sampled_state, 1);
    if (!state)
        return;
    *state =
        (sampled_state){.posted = ARENA_ARRAY(memory, float *, seating->agent_count),
                        .stream = random_open(replicas->task->seed, MIXING_STREAM),
                        .links = ARENA_ARRAY(memory, mixing_link, seating->design->most_links)};
    for (int k = 0; k < seating->agent_count && !memory->failed; k++)
        state->posted[k] = ARENA_ARRAY(memory, float, replicas->task->rows->column_count);
    replicas->place_count *= seating->agent_count;
}

static void post_mean(void *context, int worker) {
    const replica_set *replicas = context;
    const sampled_state *state = replicas->state;
    span views = agent_of(replicas, worker)->replicas;
    span part = part_for(all_features(replicas), worker, agent_of(replicas, worker)->workers);
    for (int64_t first = part.begin; first < part.end; first += TILE) {
        int64_t count = min_of(TILE, part.end - first);
        float *mean = state->posted[replicas->seating->posts[worker].agent] + first;
        memcpy(mean, replicas->view[views.begin] + first, count * sizeof *mean);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            add_into(mean, replicas->view[k] + first, count);
        for (int64_t j = 0; span_size(views) > 1 && j < count; j++)
            mean[j] /= (float)span_size(views);
    }
}

static void mix_tile(const sampled_state *state, int own, span features, float *restrict mixed) {
    const float *mine = state->posted[own] + features.begin;
    memcpy(mixed, mine, span_size(features) * sizeof *mixed);
    for (const mixing_link *link = state->links; link < state->links + state->link_count; link++) {
        if (link->u != own && link->v != own)
            continue;
        const float *theirs = state->posted[link->u + link->v - own] + features.begin;
        float weight = (float)link->weight;
        for (int64_t j = 0; j < span_size(features); j++)
            mixed[j] += weight * (theirs[j] - mine[j]);
    }
}

static void carry(const replica_set *replicas, int own, span features, const float *mixed) {
    const sampled_state *state = replicas->state;
    const float *before = state->posted[own] + features.begin;
    for (size_t k = 0; k < COUNT_OF(replicas->carried) && replicas->carried[k]; k++) {
        float *carried =
            replicas->carried[k] + own * replicas->task->rows->column_count + features.begin;
        for (int64_t j = 0; j < span_size(features); j++)
            carried[j] += mixed[j] - before[j];
    }
}

static void mix_with_neighbours(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    int own = replicas->seating->posts[worker].agent;
    span views = agent_of(replicas, worker)->replicas;
    span part = part_for(all_features(replicas), worker, agent_of(replicas, worker)->workers);
    int64_t first_place = own * replicas->task->rows->column_count;
    tally found = {0};
    for (int64_t first = part.begin; first < part.end; first += TILE) {
        int64_t end = min_of(first + TILE, part.end);
        float *mixed = replicas->view[views.begin] + first;
        mix_tile(replicas->state, own, (span){first, end}, mixed);
        carry(replicas, own, (span){first, end}, mixed);
        job->step(job->context, (span){first_place + first, first_place + end}, mixed, &found);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            memcpy(replicas->view[k] + first, mixed, (end - first) * sizeof *mixed);
    }
    replicas->task->tallies[worker] = found;
}

static void mix_intercepts(const replica_set *replicas) {
    const sampled_state *state = replicas->state;
    const plan *seating = replicas->seating;
    int64_t last = replicas->task->rows->column_count;
    double before[PASSEL_MAX_DESIGN_NODES] = {0}, change[PASSEL_MAX_DESIGN_NODES] = {0};
    for (int own = 0; own < seating->agent_count; own++) {
        span views = seating->agents[own].replicas;
        for (int64_t k = views.begin; k < views.end; k++)
            before[own] += replicas->view[k][last] / (double)span_size(views);
    }
    for (const mixing_link *link = state->links; link < state->links + state->link_count; link++) {
        double flow = link->weight * (before[link->v] - before[link->u]);
        change[link->u] += flow;
        change[link->v] -= flow;
    }
    for (int worker = 0; worker < seating->worker_count; worker++) {
        const post *place = &seating->posts[worker];
        replicas->view[place->replica][last] = (float)(before[place->agent] + change[place->agent]);
    }
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    sampled_state *state = replicas->state;
    problem *task = replicas->task;
    mixing_round drawn = mixing_draw(replicas->seating->design, &state->stream, state->links);
    state->link_count = drawn.link_count;
    team_run(task->workers, post_mean, replicas);
    team_run(task->workers, mix_with_neighbours, &(mix_job){replicas, step, context});
    mix_intercepts(replicas);
    task->traffic.mixing_cost += drawn.cost;
    for (const mixing_link *link = state->links; link < state->links + drawn.link_count; link++) {
        exchange_count(replicas, link->u, link->v, task->rows->column_count);
        exchange_count(replicas, link->v, link->u, task->rows->column_count);
    }
}

const exchange EXCHANGE_SAMPLED = {"sampled", false, start, mix};
