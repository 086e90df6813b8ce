#include "engine/deal.h"

#include "base/random.h"

enum { MOST_BLOCK_ROWS = 16, LEAST_BLOCKS_A_WORKER = 64, LENT_EVERY = 4 };

static span shard_of(const dealer *deal, int own) {
    if (deal->whole)
        return (span){0, deal->task->rows->count};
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

void deal_whole(dealer *deal) {
    deal->whole = true;
    deal_cut(deal, deal->block_rows);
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

bool deal_for_stirring(dealer *deal) {
    const problem *task = deal->task;
    if (task->all_nonzeros > SHORT_ROW * task->all_rows)
        return false;
    if (deal->blocks >
        16L * LEAST_BLOCKS_A_WORKER * deal->seating->worker_count / deal->seating->agent_count)
        deal_cut(deal, 2 * deal->block_rows);
    return true;
}

void deal_turn_to(dealer *deal, int64_t epoch, int round, int rounds) {
    random_stream stream = random_open(deal->task->seed, (uint64_t)epoch);
    deal->key = random_bits(&stream);
    deal->round = round;
    deal->rounds = rounds;
}

void deal_rewind(const dealer *deal, int worker) {
    atomic_store_explicit(&deal->cursors[worker].next_hand, 0, memory_order_relaxed);
}

void deal_round(dealer *deal, int64_t epoch, int round, int rounds) {
    deal_turn_to(deal, epoch, round, rounds);
    for (int worker = 0; worker < deal->seating->worker_count; worker++)
        deal_rewind(deal, worker);
}

static bool deals_in_halves(const dealer *deal) {
    return deal->lending && plan_flows(deal->seating) && deal->rounds > 1;
}

static span positions_in_round(const dealer *deal) {
    if (!deals_in_halves(deal))
        return span_part((span){0, deal->blocks}, deal->round, deal->rounds);
    int64_t evens = (deal->blocks + 1) / 2, early = deal->rounds / 2;
    return deal->round < early
               ? span_part((span){0, evens}, deal->round, early)
               : span_part((span){evens, deal->blocks}, deal->round - early, deal->rounds - early);
}

static int64_t number_at(const dealer *deal, int own, int64_t position) {
    uint64_t key = deal->key * (2 * own + 3);
    if (!deals_in_halves(deal))
        return random_permuted(key, position, deal->blocks);
    int64_t evens = (deal->blocks + 1) / 2;
    return position < evens ? 2 * random_permuted(key, position, evens)
                            : 2 * random_permuted(~key, position - evens, deal->blocks - evens) + 1;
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
static void deal_block(const dealer *deal, int own, int64_t position, int taker, hand *dealt) {
    int agents = deal->seating->agent_count;
    int64_t number = number_at(deal, own, position);
    bool swapped =
        deal->lending && random_permuted(deal->key, number, deal->blocks) % LENT_EVERY == 0;
    int holder = swapped ? (own + agents - loan_distance(deal, number)) % agents : own;
    span block = deal_block_of(deal, holder, number);
    const sparse_rows *rows = deal->task->rows;
    if (holder != taker)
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

/* The next of one worker's hands, for an agent that may be another's. */
static bool take_hand(const dealer *deal, int64_t from, int taker, hand *dealt) {
    int own = deal->seating->posts[from].agent;
    span workers = deal->seating->agents[own].workers;
    span share = span_part(positions_in_round(deal), from - workers.begin, span_size(workers));
    _Atomic int64_t *cursor = &deal->cursors[from].next_hand;
    /* Every worker ends by looking at all the others, so that must not write. */
    if (HAND_SIZE * atomic_load_explicit(cursor, memory_order_relaxed) >= span_size(share))
        return false;
    int64_t first =
        share.begin + HAND_SIZE * atomic_fetch_add_explicit(cursor, 1, memory_order_relaxed);
    dealt->count = 0;
    for (int64_t position = first; position < min_of(first + HAND_SIZE, share.end); position++)
        deal_block(deal, own, position, taker, dealt);
    return first < share.end;
}

bool deal_next(const dealer *deal, int worker, hand *dealt) {
    span open = hands_open_to(deal, worker);
    int64_t near = span_size(open), all = deal->seating->worker_count;
    if (near == 0 || halt_cuts(deal->task->stop))
        return false;
    for (; dealt->turn < (deal->roaming ? all : near); dealt->turn++) {
        int64_t from = dealt->turn < near
                           ? open.begin + (worker - open.begin + dealt->turn) % near
                           : (open.end + (worker + dealt->turn) % max_of(1, all - near)) % all;
        if (take_hand(deal, from, deal->seating->posts[worker].agent, dealt))
            return true;
    }
    return false;
}
