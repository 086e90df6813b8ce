/* Deals the rows to the workers afresh each epoch, in short blocks.
 *
 * Replicas that keep their rows stall: their duals come to disagree in ways that cancel in the
 * weights, which no replica can see. So a shard's blocks go to any of its agent's workers, and
 * one block in four is lent to a worker anywhere on the machine. */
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
    int64_t slots; /* the most blocks that a worker gets */
    bool stealing; /* a worker that is done takes over from the others of its agent */
    uint64_t key;
    deal_cursor *cursors;
} dealer;

typedef struct {
    span blocks[HAND_SIZE];
    int count;
    int turn; /* starts as 0 */
} hand;

/* Check `memory->failed` afterwards. */
void deal_start(dealer *deal, const problem *task, const plan *seating, arena *memory);
void deal_shuffle(dealer *deal, int64_t epoch);
/* The worker's next blocks, or false when it has none left. */
bool deal_next(const dealer *deal, int worker, hand *dealt);

#endif
