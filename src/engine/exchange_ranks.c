/* The exchanges across ranks. A rank first merges its own replicas into its first view, which then
 * meets the other ranks', takes the rule's step, and is copied back to the rest. */
#include "design/mixing.h"
#include "engine/exchange.h"

#include <string.h>

typedef struct {
    /* The views as the last all-reduce left them, so that only changes travel. NULL where nearly
     * every weight changes on every rank, or packing would cost more than it saves. */
    float *agreed;
    float *theirs, *flow; /* a neighbour's view, and what the neighbours change in this one */
    random_stream stream;
    mixing_link *links;
} rank_state;

static span features_for(const replica_set *replicas, int worker) {
    return span_part(all_features(replicas), worker, replicas->seating->worker_count);
}

/* Leaves the sum of the views, or of their changes, over `divisor` in the first. */
static void merge_views(const replica_set *replicas, span part, float divisor) {
    const float *agreed = ((const rank_state *)replicas->state)->agreed;
    for (int64_t first = part.begin; first < part.end; first += TILE) {
        int64_t end = min_of(first + TILE, part.end);
        float *restrict sum = replicas->view[0];
        for (int64_t j = first; agreed && j < end; j++)
            sum[j] -= agreed[j];
        for (int k = 1; k < replicas->seating->replica_count; k++)
            for (int64_t j = first; j < end; j++)
                sum[j] += replicas->view[k][j] - (agreed ? agreed[j] : 0);
        for (int64_t j = first; divisor != 1 && j < end; j++)
            sum[j] /= divisor;
    }
}

static void step_and_spread(const mix_job *job, span tile, tally *found) {
    const replica_set *replicas = job->replicas;
    float *merged = replicas->view[0] + tile.begin;
    job->step(job->context, tile, merged, found);
    for (int k = 1; k < replicas->seating->replica_count; k++)
        memcpy(replicas->view[k] + tile.begin, merged, span_size(tile) * sizeof *merged);
}

static void count_merging(const replica_set *replicas) {
    problem_count_reduction(replicas->task, 2L * replicas->seating->replica_count,
                            span_size(all_features(replicas)) * (int64_t)sizeof(float));
}

static void start_all_reduce(replica_set *replicas, arena *memory) {
    const problem *task = replicas->task;
    rank_state *state = replicas->state = ARENA_ARRAY(memory, rank_state, 1);
    double visits = problem_mean_nonzeros(task) / (double)max_of(1, replicas->seating->rounds);
    bool may_pack = !ranks_on_one_host(task->ranks) || visits < (double)replicas->place_count / 4;
    if (state &&
        (task->all_reduce == ALL_REDUCE_AUTO ? may_pack : task->all_reduce != ALL_REDUCE_DENSE))
        state->agreed = ARENA_ARRAY(memory, float, replicas->place_count);
}

static void sum_own_views(void *context, int worker) {
    merge_views(context, features_for(context, worker), 1);
}

static void settle_sum(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    float *restrict agreed = ((const rank_state *)replicas->state)->agreed;
    float *mean = replicas->view[0], share = 1 / (float)plan_all_replicas(replicas->seating);
    span own = features_for(replicas, worker);
    tally found = {0};
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t end = min_of(first + TILE, own.end);
        for (int64_t j = first; j < end; j++)
            mean[j] = mean[j] * share + (agreed ? agreed[j] : 0);
        step_and_spread(job, (span){first, end}, &found);
        if (agreed)
            memcpy(agreed + first, mean + first, (end - first) * sizeof *mean);
    }
    replicas->task->tallies[worker] = found;
}

static void mix_all(replica_set *replicas, weight_step *step, void *context) {
    problem *task = replicas->task;
    if (!replicas->overwriting) {
        team_run(task->workers, sum_own_views, replicas);
        problem_sum_over_ranks(task, replicas->view[0], replicas->place_count, NUMBER_FLOAT);
    }
    team_run(task->workers, settle_sum, &(mix_job){replicas, step, context});
    count_merging(replicas);
}

const exchange EXCHANGE_RANKS_ALL_REDUCE = {"all-reduce", true, start_all_reduce, mix_all};

static void start_sampled(replica_set *replicas, arena *memory) {
    rank_state *state = replicas->state = ARENA_ARRAY(memory, rank_state, 1);
    if (state)
        *state = (rank_state){
            .theirs = ARENA_ARRAY(memory, float, replicas->place_count + 1),
            .flow = ARENA_ARRAY(memory, float, replicas->place_count + 1),
            .stream = random_open(replicas->task->seed, MIXING_STREAM),
            .links = ARENA_ARRAY(memory, mixing_link, replicas->seating->design->most_links)};
}

/* With the intercept's entry. */
static span entries_for(const replica_set *replicas, int worker) {
    return span_part((span){0, replicas->place_count + 1}, worker, replicas->seating->worker_count);
}

static void average_own_views(void *context, int worker) {
    const replica_set *replicas = context;
    span own = entries_for(replicas, worker);
    merge_views(replicas, own, (float)replicas->seating->replica_count);
    memset(((rank_state *)replicas->state)->flow + own.begin, 0, span_size(own) * sizeof(float));
}

typedef struct {
    const replica_set *replicas;
    float weight;
} inflow;

static void add_inflow(void *context, int worker) {
    const inflow job = *(inflow *)context;
    const rank_state *state = job.replicas->state;
    span own = entries_for(job.replicas, worker);
    for (int64_t j = own.begin; j < own.end; j++)
        state->flow[j] += job.weight * (state->theirs[j] - job.replicas->view[0][j]);
}

/* Sends this rank's view to one rank, and moves it towards another's. */
static void take_from(replica_set *replicas, int to, int from, double weight) {
    const rank_state *state = replicas->state;
    int64_t bytes = (replicas->place_count + 1) * (int64_t)sizeof(float);
    ranks_trade(replicas->task->ranks, TAG_MIXING, to, replicas->view[0], bytes, from,
                state->theirs, bytes);
    team_run(replicas->task->workers, add_inflow, &(inflow){replicas, (float)weight});
}

static void settle_flow(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    const float *flow = ((const rank_state *)replicas->state)->flow;
    span own = features_for(replicas, worker);
    tally found = {0};
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t end = min_of(first + TILE, own.end);
        add_into(replicas->view[0] + first, flow + first, end - first);
        for (size_t k = 0; k < COUNT_OF(replicas->carried) && replicas->carried[k]; k++)
            add_into(replicas->carried[k] + first, flow + first, end - first);
        step_and_spread(job, (span){first, end}, &found);
    }
    replicas->task->tallies[worker] = found;
}

static void finish_mixing(replica_set *replicas, weight_step *step, void *context) {
    int64_t last = replicas->place_count;
    float intercept = replicas->view[0][last] + ((const rank_state *)replicas->state)->flow[last];
    team_run(replicas->task->workers, settle_flow, &(mix_job){replicas, step, context});
    for (int k = 0; k < replicas->seating->replica_count; k++)
        replicas->view[k][last] = intercept;
    count_merging(replicas);
}

/* All ranks take the links in one order, so the first unfinished link always has both its ends. */
static void mix_sampled(replica_set *replicas, weight_step *step, void *context) {
    rank_state *state = replicas->state;
    problem *task = replicas->task;
    int own = ranks_own(task->ranks);
    mixing_round drawn = {0};
    if (!replicas->overwriting)
        drawn = mixing_draw(replicas->seating->design, &state->stream, state->links);
    team_run(task->workers, average_own_views, replicas);
    for (const mixing_link *link = state->links; link < state->links + drawn.link_count; link++)
        if (link->u == own || link->v == own)
            take_from(replicas, link->u + link->v - own, link->u + link->v - own, link->weight);
    finish_mixing(replicas, step, context);
    task->traffic.mixing_cost += drawn.cost;
}

const exchange EXCHANGE_RANKS_SAMPLED = {"sampled", false, start_sampled, mix_sampled};
