/* Updates that a worker logs, for the end of the batch. Under cyclades-hot it writes cold features
 * at once, and sees its own changes to the hot ones meanwhile. Under mini-batch and round-robin it
 * sees none, so all the gradients of a batch are taken at the same weights. */
#include "engine/batches.h"

enum { WRITE_CUTS = 4096, UPDATES_A_ROW = 2 };

typedef struct {
    sparse_row row;
    float scale;
} update;

struct deferred_view {
    float *shared;
    dot_float_kernel *dot;
    const int32_t *hot_slot;
    float share; /* of an update that the replica gets */
    update *log;
    int logged;
    float change[]; /* by slot. The kernels get this as their vector, and find the rest from it */
};

static deferred_view *view_around(const float *change) {
    return (deferred_view *)((const char *)change - offsetof(deferred_view, change));
}

static void log_update(const sparse_row *row, float scale, float *change) {
    deferred_view *own = view_around(change);
    own->log[own->logged++] = (update){*row, scale * own->share};
}

static float dot_hot(const sparse_row *row, const float *change) {
    const deferred_view *own = view_around(change);
    float sum = 0;
    for (int64_t k = 0; k < row->length; k++) {
        int32_t slot = own->hot_slot[row->column[k]];
        sum += (own->shared[row->column[k]] + (slot < 0 ? 0 : change[slot])) * row_value(row, k);
    }
    return sum;
}

static void add_hot(const sparse_row *row, float scale, float *change) {
    const deferred_view *own = view_around(change);
    float cold_scale = scale * own->share;
    for (int64_t k = 0; k < row->length; k++) {
        int32_t slot = own->hot_slot[row->column[k]];
        if (slot < 0)
            own->shared[row->column[k]] += cold_scale * row_value(row, k);
        else
            change[slot] += scale * row_value(row, k);
    }
    log_update(row, scale, change);
}

static float dot_unchanged(const sparse_row *row, const float *change) {
    const deferred_view *own = view_around(change);
    return own->dot(row, own->shared);
}

static void cut_columns(const sparse_rows *rows, const int64_t *holders, uint32_t *cuts) {
    int64_t below = 0, column = 0;
    for (int cut = 1; cut < WRITE_CUTS; cut++) {
        while (below < span_part((span){0, rows_nonzeros(rows)}, cut, WRITE_CUTS).begin)
            below += holders[column++];
        cuts[cut] = (uint32_t)column;
    }
    cuts[WRITE_CUTS] = (uint32_t)rows->column_count + 1;
}

void deferred_start(const scheduler *sharing, const int64_t *holders, arena *memory) {
    const replica_set *replicas = sharing->replicas;
    batch_state *state = sharing->batches;
    int workers = replicas->seating->worker_count;
    state->deferred = ARENA_ARRAY(memory, deferred_view *, workers);
    state->column_cuts = ARENA_ARRAY(memory, uint32_t, WRITE_CUTS + 1);
    for (int worker = 0; worker < workers && !memory->failed; worker++) {
        deferred_view *own = state->deferred[worker] =
            arena_take(memory, 1, sizeof *own + state->hot_count * sizeof(float));
        if (!own)
            return;
        view_access plain = plain_access(replicas, worker);
        *own = (deferred_view){
            .shared = plain.view,
            .dot = plain.dot,
            .hot_slot = state->hot_slot,
            .share = 1.0F / (float)sharing->overlap,
            .log = ARENA_ARRAY(memory, update, UPDATES_A_ROW * (int64_t)state->batch_rows)};
    }
    if (!memory->failed)
        cut_columns(replicas->task->rows, holders, state->column_cuts);
}

view_access deferred_begin(const scheduler *sharing, int worker) {
    deferred_view *own = sharing->batches->deferred[worker];
    for (const update *done = own->log; own->hot_slot && done < own->log + own->logged; done++)
        for (int64_t k = 0; k < done->row.length; k++)
            if (own->hot_slot[done->row.column[k]] >= 0)
                own->change[own->hot_slot[done->row.column[k]]] = 0;
    own->logged = 0;
    return own->hot_slot ? (view_access){own->change, dot_hot, add_hot}
                         : (view_access){own->change, dot_unchanged, log_update};
}

static int64_t entries_below(const sparse_row *row, uint32_t column) {
    int64_t low = 0;
    for (int64_t left = row->length; left > 0; left /= 2)
        low += row->column[low + left / 2] < column ? left - left / 2 : 0;
    return low;
}

static void write_update(const deferred_view *from, const update *next, const uint32_t columns[2],
                         add_float_kernel *add) {
    int64_t begin = entries_below(&next->row, columns[0]);
    sparse_row part = {next->row.column + begin, next->row.value ? next->row.value + begin : NULL,
                       entries_below(&next->row, columns[1]) - begin};
    if (!from->hot_slot) {
        add(&part, next->scale, from->shared);
        return;
    }
    for (int64_t k = 0; k < part.length; k++)
        if (from->hot_slot[part.column[k]] >= 0)
            from->shared[part.column[k]] += next->scale * row_value(&part, k);
}

void deferred_write(const scheduler *sharing, int worker) {
    const batch_state *state = sharing->batches;
    const plan *seating = sharing->replicas->seating;
    span sharers = seating->posts[worker].sharers;
    /* Under round-robin one update is written at a time, as a lock on the weights would have it. */
    int64_t writers = seating->schedule == SCHEDULE_ROUND_ROBIN ? 1 : span_size(sharers);
    if (worker - sharers.begin >= writers)
        return;
    span cuts = span_part((span){0, WRITE_CUTS}, worker - sharers.begin, writers);
    const uint32_t columns[2] = {state->column_cuts[cuts.begin], state->column_cuts[cuts.end]};
    for (int64_t sharer = sharers.begin; sharer < sharers.end; sharer++) {
        const deferred_view *from = state->deferred[sharer];
        for (const update *next = from->log; next < from->log + from->logged; next++)
            write_update(from, next, columns, sharing->replicas->task->kernels->add_float);
    }
}
