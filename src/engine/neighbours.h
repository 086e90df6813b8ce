/* The steps of the neighbours exchange, for whoever orders them: its own `mix` with barriers, or
 * flow.c without. An agent keeps its last few posts, each in the slot of its number. */
#ifndef PASSEL_ENGINE_NEIGHBOURS_H
#define PASSEL_ENGINE_NEIGHBOURS_H

#include "design/network.h"
#include "engine/exchange.h"

/* All that an agent sends in a round. */
typedef struct {
    _Alignas(64) tally note;
    float *weights; /* one for each entry of a view */
} neighbour_post;

typedef struct {
    const network *net;
    int slots;
    neighbour_post *posts;
    /* A few numbers of the rule's own, by agent. They are mixed as the weights are, by the worker
     * that holds the views' last entry. */
    tally *notes;
    /* In a large clique only the first agent mixes, and leaves this for the others to copy.
     * Otherwise it has no weights. */
    neighbour_post consensus;
} neighbours_state;

static inline neighbour_post *neighbours_post_of(const neighbours_state *state, int own,
                                                 int64_t number) {
    return &state->posts[(int64_t)own * state->slots + number % state->slots];
}

static inline bool neighbours_copies_first(const neighbours_state *state, int own) {
    return state->consensus.weights && own > 0;
}

/* The least that the agents take, with the dual rule's arrays. */
double neighbours_bytes(const plan *seating, int64_t features);
void neighbours_post(const replica_set *replicas, int worker, int64_t number);
/* Needs that post of the agent and of its in-neighbours. Returns the step's tally. */
tally neighbours_gather(const mix_job *job, int worker, int64_t number);
void neighbours_count_traffic(const replica_set *replicas, int64_t rounds);

#endif
