/* Deals the rows to the workers afresh each epoch, in short blocks.
 *
 * Replicas that keep their rows stall under the dual rule: their duals come to disagree in ways
 * that cancel in the weights, which no replica can see. So a shard's blocks go to any of its
 * agent's workers, and each epoch one in four is lent to another agent. A block's borrower is
 * always the same, so the features that an agent can meet stay few.
 *
 * Agents that wait only for their neighbours can be in different epochs. Then the even blocks
 * always come in an epoch's first half and the odd ones in its second, so that a block rests for
 * half an epoch before it changes hands. */
#ifndef PASSEL_ENGINE_DEAL_H
#define PASSEL_ENGINE_DEAL_H

#include "engine/plan.h"
#include "solvers/problem.h"

#include <stdatomic.h>

enum { HAND_SIZE = 32 };

typedef struct {
    _Alignas(64) _Atomic int64_t next_hand;
} deal_cursor;

typedef struct {
    const problem *task;
    const plan *seating;
    int64_t block_rows;
    int64_t blocks; /* in the largest shard */
    bool lending;
    bool whole;       /* every agent's shard is all the rows */
    bool substituted; /* other ranks' rows stand in for some of those dealt: see loans.h */
    bool stealing;    /* a worker that is done takes over from the others of its agent */
    bool roaming;     /* and then from those of other agents */
    uint64_t key;
    int round, rounds;
    deal_cursor *cursors;
} dealer;

typedef struct {
    span blocks[HAND_SIZE];
    int count;
    int turn;               /* starts as 0 */
    int64_t borrowed_bytes; /* of all the rows dealt so far that lie with other agents */
} hand;

/* Check `memory->failed` afterwards. */
void deal_start(dealer *deal, const problem *task, const plan *seating, bool lending,
                arena *memory);
/* Whether the rows are so short that a hand's are better visited out of order. Blocks may then be
 * longer. */
bool deal_for_stirring(dealer *deal);
/* Deals all the rows to each agent, for agents that solve different problems. */
void deal_whole(dealer *deal);
/* Sets the rows in a block, in place of deal_start's choice. */
void deal_cut(dealer *deal, int64_t block_rows);
/* Bounds one worker's share of a round in this agent, without stealing. */
int64_t deal_most_rows(const dealer *deal, int own);
/* Prepares one of the `rounds` parts of an epoch. */
void deal_round(dealer *deal, int64_t epoch, int round, int rounds);
/* The two halves of deal_round, for workers that are in different rounds. Each turns its own copy
 * of the dealer, and rewinds once the workers of its agent are all done with the round. */
void deal_turn_to(dealer *deal, int64_t epoch, int round, int rounds);
void deal_rewind(const dealer *deal, int worker);
/* Among neighbours, a block comes again this many rounds later, or more. */
static inline int deal_rounds_between_visits(int rounds) {
    return rounds / 2 + 1;
}
/* The worker's next blocks, or false when it has none left in this round, or the epoch is cut. */
bool deal_next(const dealer *deal, int worker, hand *dealt);

/* A block of an agent's shard, by a number below `blocks`. The last ones may be empty. */
span deal_block_of(const dealer *deal, int own, int64_t number);
/* The only other agent that this block ever goes to, or without lending its own. */
int deal_borrower(const dealer *deal, int own, int64_t number);

#endif
