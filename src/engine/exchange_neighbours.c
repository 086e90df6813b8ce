/* Each round an agent averages its own post with those of its in-neighbours in a fixed graph. The
 * agents stay apart: what is kept is their mean. */
#include "engine/gossip.h"
#include "engine/neighbours.h"

#include <string.h>

enum { LEAST_SLOTS = 2, LEAST_RING_SLOTS = 3, LARGE_CLIQUE = 32 };

double neighbours_bytes(const plan *seating, int64_t features) {
    return (double)(seating->replica_count + (LEAST_RING_SLOTS + 2) * seating->agent_count) *
           (double)(features + 1) * sizeof(float);
}

/* Where links go both ways, no reader is ever two posts behind. In a ring one can be as far behind
 * as the diameter, and an agent that runs out of slots waits for it. */
static int count_slots(const replica_set *replicas, const network *net) {
    if (net->kind != NETWORK_RING)
        return LEAST_SLOTS;
    int64_t bytes = net->nodes * (all_features(replicas).end + 1) * (int64_t)sizeof(float);
    int64_t affordable = max_of(LEAST_RING_SLOTS, problem_spare_bytes(replicas->task) / 3 / bytes);
    return (int)max_of(LEAST_SLOTS, min_of(net->diameter + 1, affordable));
}

static void start(replica_set *replicas, arena *memory) {
    const network *net = replicas->seating->net;
    int64_t entries = all_features(replicas).end + 1;
    int slots = count_slots(replicas, net);
    neighbours_state made = {net, slots,
                             ARENA_ARRAY(memory, neighbour_post, (int64_t)net->nodes * slots),
                             ARENA_ARRAY(memory, tally, net->nodes)};
    if (net->nodes >= LARGE_CLIQUE && network_is_complete(net))
        made.consensus.weights = ARENA_ARRAY(memory, float, entries);
    for (int own = 0; own < net->nodes && !memory->failed; own++) {
        arena_slab slab = arena_take_slab(memory, slots, entries, sizeof(float));
        for (int slot = 0; slab.memory && slot < slots; slot++)
            neighbours_post_of(&made, own, slot)->weights = arena_part(slab, slot);
    }
    neighbours_state *state = replicas->state = ARENA_ARRAY(memory, neighbours_state, 1);
    if (state)
        *state = made;
    replicas->place_count *= net->nodes;
}

void neighbours_post(const replica_set *replicas, int worker, int64_t number) {
    const neighbours_state *state = replicas->state;
    int own = replicas->seating->posts[worker].agent;
    neighbour_post *sent = neighbours_post_of(state, own, number);
    gossip_post(replicas, worker, sent->weights);
    if (gossip_holds_last(replicas, worker))
        sent->note = state->notes[own];
}

typedef struct {
    const neighbours_state *state;
    int64_t number;
} received;

static void mix_weights(const void *context, int own, span entries, float *mixed) {
    const received *posts = context;
    const neighbours_state *state = posts->state;
    const network *net = state->net;
    size_t bytes = span_size(entries) * sizeof *mixed;
    if (neighbours_copies_first(state, own)) {
        memcpy(mixed, state->consensus.weights + entries.begin, bytes);
        return;
    }
    const float *mine = neighbours_post_of(state, own, posts->number)->weights + entries.begin;
    for (int k = net->first[own]; k < net->first[own + 1]; k++)
        gossip_pull(mixed, (float)network_weight(net, net->from[k], own),
                    neighbours_post_of(state, net->from[k], posts->number)->weights + entries.begin,
                    mine, span_size(entries));
    if (state->consensus.weights)
        memcpy(state->consensus.weights + entries.begin, mixed, bytes);
}

static tally mix_notes(const neighbours_state *state, int own, int64_t number) {
    const network *net = state->net;
    const tally *mine = &neighbours_post_of(state, own, number)->note;
    tally mixed = *mine;
    for (int k = net->first[own]; k < net->first[own + 1]; k++) {
        const tally *theirs = &neighbours_post_of(state, net->from[k], number)->note;
        double weight = network_weight(net, net->from[k], own);
        for (int j = 0; j < TALLY_SIZE; j++)
            mixed.sum[j] += weight * (theirs->sum[j] - mine->sum[j]);
    }
    return mixed;
}

tally neighbours_gather(const mix_job *job, int worker, int64_t number) {
    neighbours_state *state = job->replicas->state;
    int own = job->replicas->seating->posts[worker].agent;
    if (gossip_holds_last(job->replicas, worker)) {
        state->notes[own] = neighbours_copies_first(state, own) ? state->consensus.note
                                                                : mix_notes(state, own, number);
        if (own == 0)
            state->consensus.note = state->notes[own];
    }
    return gossip_settle(job, worker,
                         (gossip_source){neighbours_post_of(state, own, number)->weights,
                                         mix_weights, &(received){state, number}});
}

void neighbours_count_traffic(const replica_set *replicas, int64_t rounds) {
    const neighbours_state *state = replicas->state;
    const network *net = state->net;
    for (int own = 0; own < net->nodes; own++) {
        int sources = neighbours_copies_first(state, own) ? 1 : network_in_degree(net, own);
        for (int k = 0; k < sources; k++)
            exchange_count(replicas, net->from[net->first[own] + k], own,
                           rounds * all_features(replicas).end);
    }
}

static void post_all(void *context, int worker) {
    neighbours_post(context, worker, 0);
}

typedef struct {
    mix_job job;
    bool copiers;
} gathering;

static void gather_some(void *context, int worker) {
    const gathering *turn = context;
    const replica_set *replicas = turn->job.replicas;
    int own = replicas->seating->posts[worker].agent;
    if (neighbours_copies_first(replicas->state, own) == turn->copiers)
        replicas->task->tallies[worker] = neighbours_gather(&turn->job, worker, 0);
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    const team *workers = replicas->task->workers;
    team_run(workers, post_all, replicas);
    team_run(workers, gather_some, &(gathering){{replicas, step, context}, false});
    if (neighbours_copies_first(replicas->state, 1))
        team_run(workers, gather_some, &(gathering){{replicas, step, context}, true});
    neighbours_count_traffic(replicas, 1);
}

const exchange EXCHANGE_NEIGHBOURS = {"neighbours", false, start, mix};
