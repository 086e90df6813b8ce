/* Hogwild++. One token goes round the ring of the M replicas, a hop in each round. Its holder
 * blends its view w with the next one, v, and passes on part of its change since its last turn.
 * With beta the root of beta^M + beta = 1, and lambda = 1 - beta^(M - 1): d = gain (w - snapshot),
 * w = snapshot = lambda v + (1 - lambda) w + (beta + lambda - 1) d, v = v + beta d. A negligible
 * change is kept for a later turn, which saves the write to v. */
#include "engine/exchange.h"

#include <math.h>

#define NEGLIGIBLE_CHANGE 1e-6F

typedef struct {
    float **snapshot;
    float beta, lambda;
    int holder;
} token_state;

static double find_beta(int replicas) {
    double low = 0, high = 1;
    for (int step = 0; step < 60; step++) {
        double middle = (low + high) / 2;
        *(pow(middle, replicas) + middle > 1 ? &high : &low) = middle;
    }
    return low;
}

static void start(replica_set *replicas, arena *memory) {
    int count = replicas->seating->replica_count;
    token_state *state = replicas->state = ARENA_ARRAY(memory, token_state, 1);
    if (!state)
        return;
    double beta = find_beta(count);
    *state = (token_state){.snapshot = ARENA_ARRAY(memory, float *, count),
                           .beta = (float)beta,
                           .lambda = (float)(1 - pow(beta, count - 1))};
    for (int k = 0; k < count && !memory->failed; k++)
        state->snapshot[k] = ARENA_ARRAY(memory, float, replicas->task->rows->column_count + 1);
}

/* The step counts as each replica's own change, so the token weighs it as it does the rows. */
static void step_own_view(void *context, int worker) {
    const mix_job *job = context;
    const post *place = &job->replicas->seating->posts[worker];
    span part = part_for(all_features(job->replicas), worker, place->sharers);
    tally found = {0};
    job->step(job->context, part, job->replicas->view[place->replica] + part.begin, &found);
    job->replicas->task->tallies[worker] = found;
}

/* Returns the weights written to the next replica. */
static int64_t blend(const replica_set *replicas, span part) {
    const token_state *state = replicas->state;
    float *restrict own = replicas->view[state->holder];
    float *restrict next = replicas->view[(state->holder + 1) % replicas->seating->replica_count];
    float *restrict snapshot = state->snapshot[state->holder];
    float beta = state->beta, lambda = state->lambda, gain = (float)replicas->token_gain;
    int64_t written = 0;
    for (int64_t j = part.begin; j < part.end; j++) {
        float change = gain * (own[j] - snapshot[j]);
        float blended = lambda * next[j] + (1 - lambda) * own[j];
        if (fabsf(change) > NEGLIGIBLE_CHANGE) {
            snapshot[j] = own[j] = blended + (beta + lambda - 1) * change;
            next[j] += beta * change;
            written++;
        } else {
            own[j] = blended + lambda * change;
            snapshot[j] = own[j] - change;
        }
    }
    return written;
}

static tally blend_part(void *context, span part) {
    return (tally){{(double)blend(context, part)}};
}

static int agent_holding(const plan *seating, int replica) {
    int own = 0;
    while (seating->agents[own].replicas.end <= replica)
        own++;
    return own;
}

/* All workers share the hop: they would otherwise wait for the holder's. */
static void pass_token(replica_set *replicas) {
    token_state *state = replicas->state;
    const plan *seating = replicas->seating;
    int next = (state->holder + 1) % seating->replica_count;
    int from = agent_holding(seating, state->holder), to = agent_holding(seating, next);
    double written = for_weights(replicas->task, blend_part, replicas).sum[0];
    exchange_count(replicas, to, from, replicas->task->rows->column_count);
    exchange_count(replicas, from, to, (int64_t)written);
    state->holder = next;
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    if (replicas->seating->replica_count > 1)
        pass_token(replicas);
    team_run(replicas->task->workers, step_own_view, &(mix_job){replicas, step, context});
}

static void keep(replica_set *replicas, ledger *notes) {
    token_state *state = replicas->state;
    int count = replicas->seating->replica_count;
    for (int k = 0; k < count; k++)
        LEDGER_ARRAY(notes, state->snapshot[k], replicas->task->rows->column_count + 1);
    LEDGER_ITEM(notes, state->holder);
    ledger_bounded(notes, state->holder, count);
}

const exchange EXCHANGE_TOKEN = {.name = "token", .start = start, .mix = mix, .keep = keep};
