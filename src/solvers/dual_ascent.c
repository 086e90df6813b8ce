#include "solvers/dual_ascent.h"

#include "solvers/row_queue.h"

enum { BLOCKS_AHEAD = 4 };

/* Blocks come in random order, which no hardware prefetcher foresees. */
static inline __attribute__((always_inline)) void prefetch_states(const ascent_epoch *epoch,
                                                                  span block) {
    const problem *task = epoch->task;
    for (int64_t i = block.begin; i < block.end + 7; i += 8) {
        int64_t at = min_of(i, block.end);
        __builtin_prefetch(task->rows->start + at);
        __builtin_prefetch(task->dual + at);
        __builtin_prefetch(task->squared_norm + at);
        __builtin_prefetch(epoch->logit + at);
        __builtin_prefetch(task->sign + at);
        __builtin_prefetch(epoch->rest + at);
    }
}

/* Lists the rows that are to be visited, without a branch on each, and returns their number. */
static int list_rows(const ascent_epoch *epoch, span rows, int64_t *listed, tally *found) {
    const row_losses losses = epoch->task->losses;
    /* A logistic row rests only where its loss is next to none. */
    bool counts_loss = losses.shape.kind != LOSS_LOGISTIC;
    const float *margin = epoch->logit;
    uint8_t *rest = epoch->rest;
    int count = 0;
    double resting_loss = 0;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        bool rests = rest[i] > 0;
        rest[i] -= rests;
        if (counts_loss)
            resting_loss +=
                rests * row_weight(&losses, i) * quadratic_loss(&losses.shape, margin[i]);
        listed[count] = i;
        count += !rests & (row_weight(&losses, i) > 0);
    }
    found->sum[ASCENT_LOSS] += resting_loss;
    return count;
}

/* A row that always follows the same one undoes its step along what they share, which can double
 * the epochs. So rows go by an odd stride that depends on which blocks have met. */
static void stir_rows(const ascent_epoch *epoch, const int64_t *listed, int count,
                      int64_t *stirred) {
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): it loses list_rows' count
    uint64_t mixed = (uint64_t)(listed[0] + 3 * listed[count - 1]) * 0x9E3779B97F4A7C15U;
    unsigned places = 2U << (31 - __builtin_clz((unsigned)(count - 1) | 1));
    unsigned stride = !epoch->stirs ? 1 : (places / 4 + (unsigned)(mixed >> 32) % (places / 2)) | 1;
    for (unsigned place = 0, taken = 0; taken < (unsigned)count;
         place = (place + stride) & (places - 1)) {
        stirred[taken] = listed[place < (unsigned)count ? place : 0];
        taken += place < (unsigned)count;
    }
}

static void load_states(const ascent_epoch *epoch, row_queue *restrict queue) {
    const problem *task = epoch->task;
    const row_losses losses = task->losses;
    const int64_t *start = task->rows->start;
    for (int k = 0; k < queue->count; k++) {
        int64_t i = queue->index[k];
        queue->start[k] = start[i];
        queue->length[k] = start[i + 1] - start[i];
        queue->sign[k] = losses.sign[i];
        queue->weight[k] = row_weight(&losses, i);
        queue->target[k] = row_target(&losses, i);
        queue->squared_norm[k] = task->squared_norm[i];
        queue->dual[k] = row_plain_dual(&losses, i, task->dual[i]);
        queue->logit[k] = epoch->logit[i];
    }
}

static void store_states(const ascent_epoch *epoch, const row_queue *restrict queue, tally *found) {
    const problem *task = epoch->task;
    int64_t visits = 0;
    for (int k = 0; k < queue->count; k++) {
        task->dual[queue->index[k]] = queue->sign[k] * queue->weight[k] * queue->dual[k];
        epoch->logit[queue->index[k]] = (float)queue->logit[k];
        visits += queue->length[k];
        epoch->rest[queue->index[k]] = (uint8_t)queue->rest[k];
    }
    for (int k = 0; k < queue->count && !task->norms_known; k++)
        task->squared_norm[queue->index[k]] = queue->squared_norm[k];
    found->sum[ASCENT_VISITS] += (double)visits;
}

static void ascend_listed(const ascent_epoch *epoch, float *view, const int64_t *listed, int count,
                          tally *found) {
    row_queue queue;
    queue.count = count;
    stir_rows(epoch, listed, count, queue.index);
    load_states(epoch, &queue);
    epoch->task->kernels->ascend_queue(epoch, &queue, view, found);
    store_states(epoch, &queue, found);
}

void dual_ascend(const ascent_epoch *epoch, float *view, const span *blocks, int count,
                 tally *found) {
    tally own = *found;
    int64_t listed[QUEUE_ROWS];
    int held = 0;
    for (int k = 0, fetched = 0; k < count; k++) {
        for (; fetched < min_of(count, k + BLOCKS_AHEAD); fetched++)
            prefetch_states(epoch, blocks[fetched]);
        for (int64_t first = blocks[k].begin; first < blocks[k].end;) {
            span part = {first, min_of(blocks[k].end, first + QUEUE_ROWS - held)};
            held += list_rows(epoch, part, listed + held, &own);
            first = part.end;
            if (held == QUEUE_ROWS) {
                ascend_listed(epoch, view, listed, held, &own);
                held = 0;
            }
        }
    }
    if (held > 0)
        ascend_listed(epoch, view, listed, held, &own);
    *found = own;
}

static tally find_logits(void *context, span part) {
    const ascent_epoch *epoch = context;
    const problem *task = epoch->task;
    for (int64_t i = part.begin; i < part.end; i++) {
        double dual = row_plain_dual(&task->losses, i, task->dual[i]);
        epoch->logit[i] = first_logit(task->loss, dual);
    }
    return (tally){0};
}

void dual_ascent_resume(ascent_epoch *epoch) {
    for_rows(epoch->task, find_logits, epoch);
}

void dual_ascent_keep(const ascent_epoch *epoch, ledger *notes) {
    int64_t rows = epoch->task->rows->count;
    LEDGER_ARRAY(notes, epoch->logit, rows);
    LEDGER_ARRAY(notes, epoch->rest, rows);
}
