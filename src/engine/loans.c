#include "engine/loans.h"

#include "base/error.h"
#include "engine/deal.h"

/* Many stripes keep a loan like its shard where the rows are sorted. */
enum { STRIPES = 32, LEAST_PITCH = 16, LENT_ONE_IN = 3 };
/* The kernels read a vector's width beyond a row. */
enum { SLACK = 16 };

/* Traded for one of the same length. Two ranks list the stripes between them in the same order. */
typedef struct stripe {
    int partner;
    span own, guests;
} stripe;

static void cut_stripes(loan_book *book, problem *task) {
    int ranks = ranks_count(task->ranks), own = ranks_own(task->ranks);
    int64_t wanted = min_of(STRIPES, (int64_t)problem_mean_rows(task) / LEAST_PITCH);
    book->stripe_count = (ranks - 1) * (int)max_of(1, wanted / (ranks - 1));
    book->pitch = max_of(1, task->rows->count / book->stripe_count);
    book->stripes = ARENA_ARRAY(&task->memory, stripe, book->stripe_count);
    book->transfers = ARENA_ARRAY(&task->memory, passel_transfer, 2L * book->stripe_count);
    const int64_t *rows = ranks_gather(task->ranks, &task->rows->count, sizeof(int64_t));
    for (int k = 0; book->stripes && k < book->stripe_count; k++) {
        int partner = (own + 1 + k % (ranks - 1)) % ranks;
        int64_t pitch = min_of(rows[own], rows[partner]) / book->stripe_count;
        int64_t length = (pitch + LENT_ONE_IN - 1) / LENT_ONE_IN, first = book->rows.count;
        book->stripes[k] =
            (stripe){partner, {k * book->pitch, k * book->pitch + length}, {first, first + length}};
        book->rows.count += length;
    }
}

/* An array with `width` bytes for each row, or for each entry if it has the rows' `start`. */
typedef struct {
    const void *values;
    int64_t width;
    const int64_t *start;
} row_array;

static span bytes_of(row_array array, span rows) {
    span items = array.start ? (span){array.start[rows.begin], array.start[rows.end]} : rows;
    return (span){items.begin * array.width, items.end * array.width};
}

/* Fills the guests' array from their homes, or on the way back the other way round. */
static void trade(const loan_book *book, rank_set *ranks, row_array home, row_array guests,
                  bool back) {
    if (!home.values)
        return;
    row_array out = back ? guests : home, in = back ? home : guests;
    int count = 0;
    for (const stripe *next = book->stripes; next < book->stripes + book->stripe_count; next++) {
        if (span_size(next->own) == 0)
            continue;
        span sent = bytes_of(out, back ? next->guests : next->own);
        span got = bytes_of(in, back ? next->own : next->guests);
        book->transfers[count++] = ranks_receive(ranks, next->partner, TAG_LOANS,
                                                 (char *)in.values + got.begin, span_size(got));
        book->transfers[count++] =
            ranks_send(ranks, next->partner, TAG_LOANS, (const char *)out.values + sent.begin,
                       span_size(sent));
    }
    ranks_wait(ranks, book->transfers, count);
}

#define TRADE(book, task, home, guests, back)                                                      \
    trade(book, (task)->ranks, (row_array){home, sizeof *(home)},                                  \
          (row_array){guests, sizeof *(guests)}, back)

/* Turns the ends that the guests have at home into those that they have here. */
static int64_t *fetch_starts(const loan_book *book, problem *task) {
    int64_t *start = ARENA_ARRAY(&task->memory, int64_t, book->rows.count + 1);
    int64_t *length = ARENA_ARRAY(&task->memory, int64_t, book->rows.count);
    if (task->memory.failed)
        return NULL;
    TRADE(book, task, task->rows->start, length, false);
    TRADE(book, task, task->rows->start + 1, start + 1, false);
    for (int64_t i = 0; i < book->rows.count; i++)
        start[i + 1] += start[i] - length[i];
    return start;
}

static void fetch_rows(loan_book *book, problem *task) {
    const sparse_rows *own = task->rows;
    sparse_rows *rows = &book->rows;
    rows->column_count = own->column_count;
    rows->start = fetch_starts(book, task);
    int64_t room = rows->start ? rows_nonzeros(rows) + SLACK : 0;
    rows->column = ARENA_ARRAY(&task->memory, uint32_t, room);
    rows->value = own->value ? ARENA_ARRAY(&task->memory, float, room) : NULL;
    if (task->memory.failed)
        return;
    trade(book, task->ranks, (row_array){own->column, sizeof *own->column, own->start},
          (row_array){rows->column, sizeof *rows->column, rows->start}, false);
    trade(book, task->ranks, (row_array){own->value, sizeof *own->value, own->start},
          (row_array){rows->value, sizeof *rows->value, rows->start}, false);
}

/* What stays the same for every class. It counts as borrowed bytes, not as exchanged ones. */
static void open_book(loan_book *book, problem *task) {
    arena *memory = &task->memory;
    int64_t sent_before = task->ranks->sent_bytes;
    cut_stripes(book, task);
    int64_t count = book->rows.count;
    book->guests = (problem){
        .rows = &book->rows,
        .kernels = task->kernels,
        .loss = task->loss,
        .sign = ARENA_ARRAY(memory, int8_t, count),
        .losses = {.weight = task->losses.weight ? ARENA_ARRAY(memory, double, count) : NULL,
                   .target = task->losses.target ? ARENA_ARRAY(memory, double, count) : NULL},
        .squared_norm = ARENA_ARRAY(memory, double, count),
        .norms_known = true,
        .dual = ARENA_ARRAY(memory, double, count)};
    book->guests.losses.sign = book->guests.sign;
    book->state = (ascent_epoch){.logit = ARENA_ARRAY(memory, float, count),
                                 .rest = ARENA_ARRAY(memory, uint8_t, count)};
    fetch_rows(book, task);
    if (memory->failed)
        return;
    TRADE(book, task, task->squared_norm, book->guests.squared_norm, false);
    TRADE(book, task, task->losses.weight, book->guests.losses.weight, false);
    TRADE(book, task, task->losses.target, book->guests.losses.target, false);
    int64_t sent = task->ranks->sent_bytes - sent_before;
    task->ranks->sent_bytes = sent_before;
    task->traffic.borrowed_bytes += (int64_t)ranks_total(task->ranks, (double)sent);
}

static void trade_duals(loan_book *book, const problem *task, const ascent_epoch *home, bool back) {
    TRADE(book, task, task->dual, book->guests.dual, back);
    TRADE(book, task, home->logit, book->state.logit, back);
    TRADE(book, task, home->rest, book->state.rest, back);
}

passel_status loans_leave(loan_book *book, problem *task, const ascent_epoch *home,
                          passel_error *error) {
    if (!book->stripes)
        open_book(book, task);
    if (task->memory.failed)
        return FAIL_NO_MEMORY(error);
    book->guests.losses.shape = task->losses.shape;
    TRADE(book, task, task->sign, book->guests.sign, false);
    trade_duals(book, task, home, false);
    return PASSEL_OK;
}

void loans_return(loan_book *book, const problem *task, const ascent_epoch *home) {
    trade_duals(book, task, home, true);
}

/* Takes off the block's first rows that are all on loan or all not. Returns whether they are on
 * loan, and then `part` is their guests. */
static bool take_part(const loan_book *book, span *block, span *part) {
    int64_t k = min_of(block->begin / book->pitch, book->stripe_count - 1);
    const stripe *near = &book->stripes[k];
    bool lent = block->begin < near->own.end;
    int64_t next = k + 1 < book->stripe_count ? (k + 1) * book->pitch : block->end;
    int64_t end = min_of(block->end, lent ? near->own.end : next);
    int64_t shift = lent ? near->guests.begin - near->own.begin : 0;
    *part = (span){block->begin + shift, end + shift};
    block->begin = end;
    return lent;
}

void loans_ascend(const loan_book *book, const ascent_epoch *home, float *view, const span *blocks,
                  int count, tally *found) {
    ascent_epoch epochs[2] = {*home, *home};
    epochs[true].task = &book->guests;
    epochs[true].logit = book->state.logit;
    epochs[true].rest = book->state.rest;
    span parts[2][HAND_SIZE];
    int held[2] = {0};
    for (int k = 0; k < count; k++) {
        for (span block = blocks[k], part; span_size(block) > 0;) {
            bool lent = take_part(book, &block, &part);
            parts[lent][held[lent]++] = part;
            if (held[lent] < HAND_SIZE)
                continue;
            dual_ascend(&epochs[lent], view, parts[lent], HAND_SIZE, found);
            held[lent] = 0;
        }
    }
    for (int lent = 0; lent < 2; lent++)
        dual_ascend(&epochs[lent], view, parts[lent], held[lent], found);
}
