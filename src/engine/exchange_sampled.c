/* Each round draws one matrix of the design from a stream that all agents share. Only its links
 * move data, and the agents stay apart: what is kept is their mean. */
#include "design/mixing.h"
#include "engine/gossip.h"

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
        state->posted[k] = ARENA_ARRAY(memory, float, replicas->task->rows->column_count + 1);
    replicas->place_count *= seating->agent_count;
}

static void post_mean(void *context, int worker) {
    const replica_set *replicas = context;
    const sampled_state *state = replicas->state;
    gossip_post(replicas, worker, state->posted[replicas->seating->posts[worker].agent]);
}

static void mix_drawn_links(const void *context, int own, span entries, float *mixed) {
    const sampled_state *state = context;
    for (const mixing_link *link = state->links; link < state->links + state->link_count; link++)
        if (link->u == own || link->v == own)
            gossip_pull(mixed, (float)link->weight,
                        state->posted[link->u + link->v - own] + entries.begin,
                        state->posted[own] + entries.begin, span_size(entries));
}

static void mix_with_neighbours(void *context, int worker) {
    const mix_job *job = context;
    const sampled_state *state = job->replicas->state;
    const float *own_post = state->posted[job->replicas->seating->posts[worker].agent];
    job->replicas->task->tallies[worker] =
        gossip_settle(job, worker, (gossip_source){own_post, mix_drawn_links, state});
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    sampled_state *state = replicas->state;
    problem *task = replicas->task;
    mixing_round drawn = mixing_draw(replicas->seating->design, &state->stream, state->links);
    state->link_count = drawn.link_count;
    team_run(task->workers, post_mean, replicas);
    team_run(task->workers, mix_with_neighbours, &(mix_job){replicas, step, context});
    task->traffic.mixing_cost += drawn.cost;
    for (const mixing_link *link = state->links; link < state->links + drawn.link_count; link++) {
        exchange_count(replicas, link->u, link->v, task->rows->column_count);
        exchange_count(replicas, link->v, link->u, task->rows->column_count);
    }
}

static void keep(replica_set *replicas, ledger *notes) {
    sampled_state *state = replicas->state;
    LEDGER_ITEM(notes, state->stream);
}

const exchange EXCHANGE_SAMPLED = {"sampled", false, start, mix, keep};
