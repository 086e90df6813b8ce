#include "engine/deal.h"

#include "base/random.h"

enum { MOST_BLOCK_ROWS = 16, LEAST_BLOCKS_A_WORKER = 64, LENT_EVERY = 4 };

static span shard_of(const dealer *deal, int own) {
    span workers = deal->seating->agents[own].workers;
    return (span){deal->task->first_row[workers.begin], deal->task->first_row[workers.end]};
}

void deal_cut(dealer *deal, int64_t block_rows) {
    deal->block_rows = block_rows;
    deal->blocks = 0;
    for (int k = 0; k < deal->seating->agent_count; k++)
        deal->blocks =
            max_of(deal->blocks, (span_size(shard_of(deal, k)) + block_rows - 1) / block_rows);
}

int64_t deal_most_rows(const dealer *deal, int own) {
    return (deal->blocks / span_size(deal->seating->agents[own].workers) + 1) * deal->block_rows;
}

void deal_start(dealer *deal, const problem *task, const plan *seating, bool lending,
                arena *memory) {
    *deal = (dealer){.task = task, .seating = seating};
    int64_t rows = task->rows->count / seating->worker_count;
    deal_cut(deal, max_of(1, min_of(MOST_BLOCK_ROWS, rows / LEAST_BLOCKS_A_WORKER)));
    deal->lending = lending && seating->agent_count > 1;
    /* Workers that take turns on a thread would find all the rows gone; and a short epoch gains
     * less from balance than from being the same each time. */
    deal->stealing = !seating->repeatable && task->workers->thread_count == seating->worker_count &&
                     rows > 4L * HAND_SIZE * MOST_BLOCK_ROWS;
    deal->cursors = ARENA_ARRAY(memory, deal_cursor, seating->worker_count);
}

void deal_round(dealer *deal, int64_t epoch, int round, int rounds) {
    random_stream stream = random_open(deal->task->seed, (uint64_t)epoch);
    deal->key = random_bits(&stream);

    deal->round = round;
    deal->rounds = rounds;
    for (int worker = 0; worker < deal->seating->worker_count; worker++)
        atomic_store_explicit(&deal->cursors[worker].next_hand, 0, memory_order_relaxed);
}

span deal_block_of(const dealer *deal, int own, int64_t number) {
    span shard = shard_of(deal, own);
    int64_t first = shard.begin + deal->block_rows * number;
    return (span){min_of(first, shard.end), min_of(first + deal->block_rows, shard.end)};
}

/* How many agents further on a block's borrower is. Each distance takes its turn. */
static int loan_distance(const dealer *deal, int64_t number) {
    return deal->lending ? (int)(1 + number % max_of(1, deal->seating->agent_count - 1)) : 0;
}

int deal_borrower(const dealer *deal, int own, int64_t number) {
    return (own + loan_distance(deal, number)) % deal->seating->agent_count;
}

/* The agent's block at a position of this epoch's order. All agents lend the same block numbers
 * and borrow in their place, so each block is dealt exactly once. */
static void deal_block(const dealer *deal, int own, int64_t position, hand *dealt) {
    int agents = deal->seating->agent_count;
    int64_t number = random_permuted(deal->key * (2 * own + 3), position, deal->blocks);
    bool swapped =
        deal->lending && random_permuted(deal->key, number, deal->blocks) % LENT_EVERY == 0;
    span block = deal_block_of(
        deal, swapped ? (own + agents - loan_distance(deal, number)) % agents : own, number);
    const sparse_rows *rows = deal->task->rows;
    if (swapped)
        dealt->borrowed_bytes +=
            (rows->start[block.end] - rows->start[block.begin]) * (rows->value ? 8 : 4);
    dealt->blocks[dealt->count] = block;
    dealt->count += span_size(block) > 0;
}

/* The workers whose hands this worker may play. */
static span hands_open_to(const dealer *deal, int worker) {
    const post *place = &deal->seating->posts[worker];
    if (!plan_deals_to_sharers(deal->seating) && worker != place->sharers.begin)
        return (span){0};
    if (deal->stealing)
        return deal->seating->agents[place->agent].workers;
    return plan_deals_to_sharers(deal->seating) ? (span){worker, worker + 1} : place->sharers;
}

bool deal_next(const dealer *deal, int worker, hand *dealt) {
    int own = deal->seating->posts[worker].agent;
    span open = hands_open_to(deal, worker), workers = deal->seating->agents[own].workers;
    span round = span_part((span){0, deal->blocks}, deal->round, deal->rounds);
    for (; dealt->turn < span_size(open); dealt->turn++) {
        int64_t from = worker + dealt->turn;
        from -= from >= open.end ? span_size(open) : 0;
        span share = span_part(round, from - workers.begin, span_size(workers));
        int64_t first =
            share.begin + HAND_SIZE * atomic_fetch_add_explicit(&deal->cursors[from].next_hand, 1,
                                                                memory_order_relaxed);
        if (first >= share.end)
            continue;
        dealt->count = 0;
        for (int64_t position = first; position < min_of(first + HAND_SIZE, share.end); position++)
            deal_block(deal, own, position, dealt);
        return true;
    }
    return false;
}
