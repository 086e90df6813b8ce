#include "engine/deal.h"

#include "base/random.h"

enum { MOST_BLOCK_ROWS = 16, LEAST_BLOCKS_A_WORKER = 64, LENT_EVERY = 4 };

static span shard_of(const dealer *deal, const agent *owner) {
    return (span){deal->task->first_row[owner->workers.begin],
                  deal->task->first_row[owner->workers.end]};
}

static int64_t blocks_in(const dealer *deal, span rows) {
    return (span_size(rows) + deal->block_rows - 1) / deal->block_rows;
}

void deal_start(dealer *deal, const problem *task, const plan *seating, arena *memory) {
    *deal = (dealer){.task = task, .seating = seating};
    int64_t rows = task->rows->count / seating->worker_count / LEAST_BLOCKS_A_WORKER;
    deal->block_rows = max_of(1, min_of(MOST_BLOCK_ROWS, rows));
    for (int k = 0; k < seating->agent_count; k++) {
        const agent *owner = &seating->agents[k];
        int64_t workers = span_size(owner->workers);
        deal->slots =
            max_of(deal->slots, (blocks_in(deal, shard_of(deal, owner)) + workers - 1) / workers);
    }
    /* Workers that take turns on a thread would find all the rows gone; and a short epoch gains
     * less from balance than from being the same each time. */
    deal->stealing = !seating->repeatable && task->workers->thread_count == seating->worker_count &&
                     deal->slots > 4L * HAND_SIZE;
    deal->cursors = ARENA_ARRAY(memory, deal_cursor, seating->worker_count);
}

void deal_shuffle(dealer *deal, int64_t epoch) {
    random_stream stream = random_open(deal->task->seed, (uint64_t)epoch);
    deal->key = random_bits(&stream);
    for (int worker = 0; worker < deal->seating->worker_count; worker++)
        atomic_store_explicit(&deal->cursors[worker].next_hand, 0, memory_order_relaxed);
}

/* For each slot the lenders are a rotation of the workers, so every block is dealt exactly once. */
static span block_in_slot(const dealer *deal, int64_t worker, int64_t slot) {
    const plan *seating = deal->seating;
    if (seating->agent_count > 1 && slot % LENT_EVERY == 0)
        worker = (worker + (int64_t)(deal->key >> 40) + slot / LENT_EVERY) % seating->worker_count;
    int owner = seating->posts[worker].agent;
    span workers = seating->agents[owner].workers, shard = shard_of(deal, &seating->agents[owner]);
    int64_t position = slot * span_size(workers) + worker - workers.begin;
    int64_t blocks = blocks_in(deal, shard);
    if (position >= blocks)
        return (span){0};
    int64_t first = shard.begin + deal->block_rows * random_permuted(deal->key * (2 * owner + 1),
                                                                     position, blocks);
    return (span){first, min_of(first + deal->block_rows, shard.end)};
}

/* The workers whose hands this worker may play. */
static span hands_open_to(const dealer *deal, int worker) {
    const post *place = &deal->seating->posts[worker];
    if (!deal->seating->lock_free && worker != place->sharers.begin)
        return (span){0};
    if (deal->stealing)
        return deal->seating->agents[place->agent].workers;
    return deal->seating->lock_free ? (span){worker, worker + 1} : place->sharers;
}

bool deal_next(const dealer *deal, int worker, hand *dealt) {
    span open = hands_open_to(deal, worker);
    for (; dealt->turn < span_size(open); dealt->turn++) {
        int64_t from = open.begin + (worker - open.begin + dealt->turn) % span_size(open);
        int64_t first = HAND_SIZE * atomic_fetch_add_explicit(&deal->cursors[from].next_hand, 1,
                                                              memory_order_relaxed);
        if (first >= deal->slots)
            continue;
        dealt->count = 0;
        for (int64_t slot = first; slot < min_of(first + HAND_SIZE, deal->slots); slot++) {
            dealt->blocks[dealt->count] = block_in_slot(deal, from, slot);
            dealt->count += span_size(dealt->blocks[dealt->count]) > 0;
        }
        return true;
    }
    return false;
}
