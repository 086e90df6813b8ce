/* An all-reduce that moves only the features that several agents hold. Each agent packs its views
 * of those; each worker merges a range of them, and writes the result back into the packs. A view
 * is right for its agent's features alone. */
#include "engine/exchange.h"
#include "engine/holdings.h"

#include <string.h>

typedef struct {
    holdings held;
    float *agreed;   /* by place, as of the last round */
    float **pack;    /* by agent and entry */
    int64_t *cursor; /* by worker and agent: the next entry to merge */
} sparse_state;

static void start(replica_set *replicas, arena *memory) {
    const plan *seating = replicas->seating;
    sparse_state *state = replicas->state = ARENA_ARRAY(memory, sparse_state, 1);
    if (!state)
        return;
    state->held = holdings_find(replicas->deal, replicas->task, memory);
    state->agreed = ARENA_ARRAY(memory, float, replicas->place_count);
    state->pack = ARENA_ARRAY(memory, float *, seating->agent_count);
    state->cursor =
        ARENA_ARRAY(memory, int64_t, (int64_t)seating->worker_count * seating->agent_count);
    for (int k = 0; k < seating->agent_count && !memory->failed; k++)
        state->pack[k] = ARENA_ARRAY(memory, float, state->held.of_agent[k].shared_count);
    replicas->feature_at = state->held.feature_at;
}

static void gather_sum(const replica_set *replicas, span views, const uint32_t *feature,
                       int64_t count, float *sum) {
    for (int64_t k = 0; k < count; k++)
        sum[k] = replicas->view[views.begin][feature[k]];
    for (int64_t other = views.begin + 1; other < views.end; other++)
        for (int64_t k = 0; k < count; k++)
            sum[k] += replicas->view[other][feature[k]];
}

static void scatter(const replica_set *replicas, span views, const uint32_t *feature, int64_t count,
                    const float *weights) {
    for (int64_t view = views.begin; view < views.end; view++)
        for (int64_t k = 0; k < count; k++)
            replicas->view[view][feature[k]] = weights[k];
}

/* The views that do not hold a feature count as having left it where it was. */
static void settle(const mix_job *job, span places, const float *change, tally *found) {
    float *agreed = ((sparse_state *)job->replicas->state)->agreed + places.begin;
    float divisor = (float)job->replicas->seating->replica_count;
    for (int64_t k = 0; k < span_size(places); k++)
        agreed[k] += change[k] / divisor;
    job->step(job->context, places, agreed, found);
}

static span entries_for(const replica_set *replicas, int worker, const holding *held) {
    return part_for((span){0, held->shared_count}, worker, agent_of(replicas, worker)->workers);
}

static void settle_sole_and_pack(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    const sparse_state *state = replicas->state;
    int own = replicas->seating->posts[worker].agent;
    const holding *held = &state->held.of_agent[own];
    span views = agent_of(replicas, worker)->replicas;
    span places = part_for(held->sole_places, worker, agent_of(replicas, worker)->workers);
    tally found = {0};
    for (int64_t first = places.begin; first < places.end; first += TILE) {
        int64_t count = min_of(TILE, places.end - first);
        float change[TILE];
        gather_sum(replicas, views, replicas->feature_at + first, count, change);
        for (int64_t k = 0; k < count; k++)
            change[k] -= (float)span_size(views) * state->agreed[first + k];
        settle(job, (span){first, first + count}, change, &found);
        scatter(replicas, views, replicas->feature_at + first, count, state->agreed + first);
    }
    replicas->task->tallies[worker] = found;
    span entries = entries_for(replicas, worker, held);
    gather_sum(replicas, views, held->shared_feature + entries.begin, span_size(entries),
               state->pack[own] + entries.begin);
}

static void merge_tile(const mix_job *job, span places, int64_t *cursor, tally *found) {
    const plan *seating = job->replicas->seating;
    const sparse_state *state = job->replicas->state;
    float change[TILE];
    memset(change, 0, span_size(places) * sizeof *change);
    for (int k = 0; k < seating->agent_count; k++) {
        const holding *held = &state->held.of_agent[k];
        const uint32_t *place = held->shared_place;
        float views = (float)span_size(seating->agents[k].replicas);
        for (int64_t at = cursor[k]; at < held->shared_count && place[at] < places.end; at++)
            change[place[at] - places.begin] +=
                state->pack[k][at] - views * state->agreed[place[at]];
    }
    settle(job, places, change, found);
    for (int k = 0; k < seating->agent_count; k++) {
        const holding *held = &state->held.of_agent[k];
        int64_t at = cursor[k];
        for (; at < held->shared_count && held->shared_place[at] < places.end; at++)
            state->pack[k][at] = state->agreed[held->shared_place[at]];
        cursor[k] = at;
    }
}

static void merge_shared(void *context, int worker) {
    const mix_job *job = context;
    const sparse_state *state = job->replicas->state;
    int agents = job->replicas->seating->agent_count;
    int64_t *cursor = state->cursor + (int64_t)worker * agents,
            end = state->held.first_place[worker + 1];
    for (int k = 0; k < agents; k++)
        cursor[k] = state->held.of_agent[k].first_entry[worker];
    for (int64_t first = state->held.first_place[worker]; first < end; first += TILE)
        merge_tile(job, (span){first, min_of(first + TILE, end)}, cursor,
                   &job->replicas->task->tallies[worker]);
}

static void unpack(void *context, int worker) {
    const replica_set *replicas = context;
    const sparse_state *state = replicas->state;
    int own = replicas->seating->posts[worker].agent;
    const holding *held = &state->held.of_agent[own];
    span entries = entries_for(replicas, worker, held);
    scatter(replicas, agent_of(replicas, worker)->replicas, held->shared_feature + entries.begin,
            span_size(entries), state->pack[own] + entries.begin);
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    const plan *seating = replicas->seating;
    const sparse_state *state = replicas->state;
    mix_job job = {replicas, step, context};
    team_run(replicas->task->workers, settle_sole_and_pack, &job);
    team_run(replicas->task->workers, merge_shared, &job);
    team_run(replicas->task->workers, unpack, replicas);
    for (int k = 0; k < seating->agent_count; k++) {
        const int64_t *first = state->held.of_agent[k].first_entry;
        for (int worker = 0; worker < seating->worker_count; worker++)
            exchange_count(replicas, k, seating->posts[worker].agent,
                           2 * (first[worker + 1] - first[worker]));
    }
}

static void keep(replica_set *replicas, ledger *notes) {
    const sparse_state *state = replicas->state;
    LEDGER_ARRAY(notes, state->agreed, replicas->place_count);
}

const exchange EXCHANGE_SPARSE_ALL_REDUCE = {"all-reduce", true, start, mix, keep};
