/* Epochs without barriers, under the neighbours exchange. In each round an agent works on its rows,
 * posts, and gathers as soon as its in-neighbours have posted. So agents are in different rounds,
 * and even in different epochs. They all meet only where the driver wants a proof.
 *
 * What an agent computes depends only on the posts that it reads, never on when they came. A rule
 * therefore plans each epoch before any agent can reach it, and learns its totals afterwards. */
#ifndef PASSEL_ENGINE_FLOW_H
#define PASSEL_ENGINE_FLOW_H

#include "engine/schedule.h"

typedef struct flow flow;

/* Each function gets the copy of the rule's state that was planned for the agent's epoch. */
typedef struct {
    size_t state_size;
    row_work *work;
    weight_step *step, *last_step; /* after each mix, or an epoch's last; NULL for none */
    /* Both change an agent's note: by its round's rows before it posts, and as its epoch ends. */
    void (*note_rows)(const void *state, const tally *rows, tally *note); /* may be NULL */
    void (*note_end)(const void *state, int own, tally *note);
} flow_rule;

typedef struct {
    tally rows, weights; /* the second is a mean over the agents */
    int64_t ahead;       /* later epochs that some agents may have begun */
} flow_totals;

/* The most epochs that one agent can be ahead of another, or as many as are worth planning. */
int flow_lead(const plan *seating, int rounds);

/* Takes the views as they are. Check `memory->failed` afterwards. */
flow *flow_start(const scheduler *sharing, const flow_rule *steps, int rounds, arena *memory);
/* Copies the state for the next epoch that has none. At most flow_lead + 1 may be unfinished. */
void flow_plan(flow *run, const void *state);
int64_t flow_unfinished(const flow *run);
/* Returns once every agent has finished the next epoch. Meanwhile the quicker ones go on into
 * those that are planned, up to `most_ahead` of them. */
flow_totals flow_finish_epoch(flow *run, int64_t most_ahead);

/* These two are for when the agents have met. */
tally *flow_note(const flow *run, int own);
tally flow_mean_note(const flow *run);

#endif
