/* Sampled mixing and neighbours across ranks, each of which is one agent. In a round a rank waits
 * only for those that it is linked with. */
#include "design/mixing.h"
#include "engine/gossip.h"

#include <string.h>

typedef struct {
    float *post, *theirs;
    float *pull; /* what the posts received so far change in this rank's */
    passel_transfer *sends;
    int send_count;
    random_stream stream;
    mixing_link *links;
} gossip_state;

static void start(replica_set *replicas, arena *memory) {
    const plan *seating = replicas->seating;
    int64_t entries = replicas->place_count + 1;
    int links = seating->design ? seating->design->most_links : 0;
    gossip_state *state = replicas->state = ARENA_ARRAY(memory, gossip_state, 1);
    if (state)
        *state = (gossip_state){
            .post = ARENA_ARRAY(memory, float, entries),
            .theirs = ARENA_ARRAY(memory, float, entries),
            .pull = ARENA_ARRAY(memory, float, entries),
            .sends = ARENA_ARRAY(memory, passel_transfer, links + seating->rank_count),
            .stream = random_open(replicas->task->seed, MIXING_STREAM),
            .links = ARENA_ARRAY(memory, mixing_link, links)};
}

static int64_t post_bytes(const replica_set *replicas) {
    return (replicas->place_count + 1) * (int64_t)sizeof(float);
}

static void make_post(void *context, int worker) {
    const replica_set *replicas = context;
    gossip_post(replicas, worker, ((gossip_state *)replicas->state)->post);
}

static void send_post(const replica_set *replicas, int to) {
    gossip_state *state = replicas->state;
    state->sends[state->send_count++] =
        ranks_send(replicas->task->ranks, to, TAG_MIXING, state->post, post_bytes(replicas));
}

typedef struct {
    const replica_set *replicas;
    float weight;
} pulling;

static void pull_part(void *context, int worker) {
    const pulling *job = context;
    const gossip_state *state = job->replicas->state;
    span own = span_part((span){0, job->replicas->place_count + 1}, worker,
                         job->replicas->seating->worker_count);
    gossip_pull(state->pull + own.begin, job->weight, state->theirs + own.begin,
                state->post + own.begin, span_size(own));
}

static void receive_post(const replica_set *replicas, int from, double weight) {
    rank_set *ranks = replicas->task->ranks;
    float *theirs = ((gossip_state *)replicas->state)->theirs;
    passel_transfer transfer = ranks_receive(ranks, from, TAG_MIXING, theirs, post_bytes(replicas));
    ranks_wait(ranks, &transfer, 1);
    team_run(replicas->task->workers, pull_part, &(pulling){replicas, (float)weight});
}

/* Also clears the pull for the next round. */
static void add_pull(const void *context, int own, span entries, float *mixed) {
    (void)own;
    float *pull = ((const gossip_state *)context)->pull + entries.begin;
    add_into(mixed, pull, span_size(entries));
    memset(pull, 0, span_size(entries) * sizeof *pull);
}

static void settle(void *context, int worker) {
    const mix_job *job = context;
    const gossip_state *state = job->replicas->state;
    job->replicas->task->tallies[worker] =
        gossip_settle(job, worker, (gossip_source){state->post, add_pull, state});
}

/* Every send starts before any receive is waited for, so no two ranks wait for each other. */
static void run_round(replica_set *replicas, weight_step *step, void *context,
                      void (*trade_posts)(const replica_set *replicas)) {
    gossip_state *state = replicas->state;
    team_run(replicas->task->workers, make_post, replicas);
    state->send_count = 0;
    if (!replicas->overwriting)
        trade_posts(replicas);
    ranks_wait(replicas->task->ranks, state->sends, state->send_count);
    team_run(replicas->task->workers, settle, &(mix_job){replicas, step, context});
    replicas->last_post = state->post;
    exchange_count_merging(replicas);
}

static void trade_by_design(const replica_set *replicas) {
    gossip_state *state = replicas->state;
    int own = ranks_own(replicas->task->ranks);
    mixing_round drawn = mixing_draw(replicas->seating->design, &state->stream, state->links);
    const mixing_link *end = state->links + drawn.link_count;
    for (const mixing_link *link = state->links; link < end; link++)
        if (link->u == own || link->v == own)
            send_post(replicas, link->u + link->v - own);
    for (const mixing_link *link = state->links; link < end; link++)
        if (link->u == own || link->v == own)
            receive_post(replicas, link->u + link->v - own, link->weight);
    replicas->task->traffic.mixing_cost += drawn.cost;
}

static void trade_with_neighbours(const replica_set *replicas) {
    const network *net = replicas->seating->net;
    int own = ranks_own(replicas->task->ranks);
    for (int other = 0; other < net->nodes; other++)
        if (other != own && network_feeds(net, own, other))
            send_post(replicas, other);
    for (int k = net->first[own]; k < net->first[own + 1]; k++)
        receive_post(replicas, net->from[k], network_weight(net, net->from[k], own));
}

static void mix_sampled(replica_set *replicas, weight_step *step, void *context) {
    run_round(replicas, step, context, trade_by_design);
}

static void mix_neighbours(replica_set *replicas, weight_step *step, void *context) {
    run_round(replicas, step, context, trade_with_neighbours);
}

static void keep(replica_set *replicas, ledger *notes) {
    gossip_state *state = replicas->state;
    LEDGER_ITEM(notes, state->stream);
    LEDGER_ARRAY(notes, state->post, replicas->place_count + 1);
    replicas->last_post = state->post;
}

const exchange EXCHANGE_RANKS_SAMPLED = {"sampled", false, start, mix_sampled, keep};
const exchange EXCHANGE_RANKS_NEIGHBOURS = {"neighbours", false, start, mix_neighbours, keep};
