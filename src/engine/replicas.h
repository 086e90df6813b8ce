/* The float32 views of the weights, one for each replica, and the exchanges that make them agree.
 * A view has one more entry, where a rule may keep its intercept. That is no place, and gets no
 * step: an exchange that leaves the views apart mixes it as it does the weights, and an exact one
 * leaves it alone. */
#ifndef PASSEL_ENGINE_REPLICAS_H
#define PASSEL_ENGINE_REPLICAS_H

#include "engine/deal.h"

/* An exchange settles weights in *places*: one for each feature, in an order of its choosing, or
 * one for each feature and agent if it leaves the agents apart. A rule keeps its own state for the
 * weights by place. */
typedef struct {
    problem *task;
    const plan *seating;
    const dealer *deal;
    float **view;
    int64_t place_count;
    const uint32_t *feature_at; /* by place; NULL for place modulo the number of features */
    double token_gain;          /* scales the changes that the token passes on */
    /* Earlier weights, by place, or NULL. Gossip shifts them as it does the views, so that
     * momentum sees an agent's own changes alone: fed the mixing's too, it runs away unless that
     * mixing is thorough. */
    float *carried[2];
    const float *last_post; /* of a rank that gossips, once it has */
    bool overwriting;       /* the step sets every weight, so that nothing need be sent for it */
    void *state;            /* the exchange's own */
} replica_set;

/* Works on the weights of some places, in place, and adds to `found`. */
typedef void weight_step(void *context, span places, float *weights, tally *found);

struct exchange {
    const char *name;
    /* Leaves all views equal to their mean. Otherwise it keeps the mean of the agents' means. */
    bool exact;
    /* May be NULL. Check `memory->failed` afterwards. */
    void (*start)(replica_set *replicas, arena *memory);
    /* Leaves each worker's tally in the problem. */
    void (*mix)(replica_set *replicas, weight_step *step, void *context);
    /* Lists what its state carries from round to round. NULL if the views say it all. */
    void (*keep)(replica_set *replicas, ledger *notes);
};

extern const exchange EXCHANGE_ALL_REDUCE, EXCHANGE_SPARSE_ALL_REDUCE, EXCHANGE_SAMPLED,
    EXCHANGE_TOKEN, EXCHANGE_NEIGHBOURS, EXCHANGE_RANKS_ALL_REDUCE, EXCHANGE_RANKS_SAMPLED,
    EXCHANGE_RANKS_NEIGHBOURS;

/* Views of zeros, each in its workers' domain. Check `memory->failed` afterwards. */
void replicas_start(replica_set *replicas, const dealer *deal, problem *task, arena *memory);
/* One round of the plan's exchange, with `step` applied to what it settles. Returns the step's
 * tally, as a mean over the agents where they stay apart, of which a rank has only its share.
 * `step` may be NULL. */
tally replicas_mix(replica_set *replicas, weight_step *step, void *context);
/* replicas_mix with a step that sets every weight. */
void replicas_overwrite(replica_set *replicas, weight_step *step, void *context);
/* By how much the mean over all views divides a change in one of this agent's. */
int replicas_dilution(const plan *seating, int own);
/* Puts weights that are held by place into the problem, as their mean over the agents. */
void replicas_offer(const replica_set *replicas, const float *by_place);
/* Where the ranks stay apart, replaces the problem's weights by their mean over the ranks. */
void replicas_average_ranks(const replica_set *replicas);
/* Lists the views and the exchange's state, between rounds. */
void replicas_keep(replica_set *replicas, ledger *notes);
/* Gives up the views' memory, until replicas_overwrite. */
void replicas_discard(const replica_set *replicas);

static inline int64_t replicas_feature_at(const replica_set *replicas, int64_t place) {
    if (replicas->feature_at)
        return replicas->feature_at[place];
    int64_t features = replicas->task->rows->column_count;
    return place < features ? place : place % features;
}

#endif
