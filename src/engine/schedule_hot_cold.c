#include "engine/hot_cold.h"

#include "engine/exchange.h"
#include "engine/hot_features.h"
#include "solvers/lane.h"

enum { LEAST_ENTRIES = 1 << 10, MOST_LOG_ENTRIES = 1 << 16 };

/* A worker's log, in the order of the workers that own its features. */
typedef struct {
    uint32_t *column;
    float *change;
    int64_t *end; /* of each owner's entries */
} mailbag;

/* Where a worker was when its log filled up. */
typedef struct {
    _Alignas(64) hand dealt;
    int next_block;
} bookmark;

typedef struct hot_cold {
    const replica_set *replicas;
    const dealer *deal;
    int overlap;
    hot_features hot;
    float **hot_weights; /* by replica: what its marks stand for */
    lane *lanes;         /* by worker, as are the next two */
    mailbag *bags;
    bookmark *bookmarks;
    int stretches; /* that the last round took */
} hot_cold;

static void make_lanes(hot_cold *schedule, int64_t log_limit, arena *memory) {
    const plan *seating = schedule->replicas->seating;
    int workers = seating->worker_count;
    int64_t hot = schedule->hot.count, row_room = min_of(hot, schedule->hot.longest_row) + 1;
    int64_t log_room = log_limit + schedule->hot.longest_row;
    /* Weights, slots and columns all take four bytes. */
    arena_slab lanes =
        arena_take_slab(memory, workers, hot + 2 * row_room + 4 * log_room, sizeof(float));
    if (schedule->hot.longest_row > log_limit)
        arena_use_sparingly(lanes, workers);
    arena_slab ends = arena_take_slab(memory, workers, schedule->overlap + 1, sizeof(int64_t));
    for (int worker = 0; worker < workers && !memory->failed; worker++) {
        float *block = arena_part(lanes, worker), *row = block + hot, *log = row + 2 * row_room;
        schedule->lanes[worker] =
            (lane){.hot = block,
                   .hot_slot = (uint32_t *)row,
                   .hot_value = schedule->replicas->task->rows->value ? row + row_room : NULL,
                   .log_column = (uint32_t *)log,
                   .log_change = log + log_room,
                   .log_limit = log_limit};
        schedule->bags[worker] = (mailbag){(uint32_t *)(log + 2 * log_room), log + 3 * log_room,
                                           arena_part(ends, worker)};
    }
}

void hot_cold_start(scheduler *sharing, arena *memory) {
    hot_cold *schedule = sharing->hot_cold = ARENA_ARRAY(memory, hot_cold, 1);
    if (!schedule)
        return;
    const replica_set *replicas = sharing->replicas;
    const plan *seating = replicas->seating;
    problem *task = replicas->task;
    int64_t share = problem_spare_bytes(task) / 3 / seating->worker_count;
    int64_t most_hot = min_of(MOST_HOT_FEATURES, max_of(LEAST_ENTRIES, share / 4));
    int64_t log_limit = min_of(MOST_LOG_ENTRIES, max_of(LEAST_ENTRIES, share / 16));
    *schedule = (hot_cold){.replicas = replicas,
                           .deal = sharing->deal,
                           .stretches = 1,
                           .hot = hot_features_find(task, most_hot, memory),
                           .hot_weights = ARENA_ARRAY(memory, float *, seating->replica_count),
                           .lanes = ARENA_ARRAY(memory, lane, seating->worker_count),
                           .bags = ARENA_ARRAY(memory, mailbag, seating->worker_count),
                           .bookmarks = ARENA_ARRAY(memory, bookmark, seating->worker_count)};
    for (int worker = 0; worker < seating->worker_count; worker++)
        schedule->overlap =
            (int)max_of(schedule->overlap, span_size(seating->posts[worker].sharers));
    sharing->overlap = schedule->overlap;
    for (int k = 0; k < seating->replica_count && !memory->failed; k++)
        schedule->hot_weights[k] = ARENA_ARRAY(memory, float, schedule->hot.count);
    make_lanes(schedule, log_limit, memory);
}

double hot_cold_unseen_rows(const scheduler *sharing) {
    return sharing->hot_cold->hot.cold_rows / sharing->hot_cold->stretches / sharing->deal->rounds;
}

static span slots_for(const hot_cold *schedule, int worker) {
    return part_for((span){0, schedule->hot.count}, worker,
                    schedule->replicas->seating->posts[worker].sharers);
}

static void set_marks(void *context, int worker) {
    const hot_cold *schedule = context;
    int replica = schedule->replicas->seating->posts[worker].replica;
    float *view = schedule->replicas->view[replica];
    span own = slots_for(schedule, worker);
    for (int64_t slot = own.begin; slot < own.end; slot++) {
        schedule->hot_weights[replica][slot] = view[schedule->hot.feature[slot]];
        view[schedule->hot.feature[slot]] = lane_mark(slot);
    }
}

/* Owners have whole cache lines, spread by a hash. */
static int64_t owner_of(uint32_t column, int64_t owners) {
    return (int64_t)(((column >> 4) * 0x9E3779B1U * (uint64_t)owners) >> 32);
}

static void sort_log(const lane *own, const mailbag *bag, int64_t owners) {
    int64_t *next = memset(bag->end, 0, (owners + 1) * sizeof *bag->end);
    for (int64_t k = 0, count = own->log_length; k < count; k++)
        next[owner_of(own->log_column[k], owners) + 1]++;
    for (int64_t owner = 1; owner < owners; owner++)
        next[owner] += next[owner - 1];
    for (int64_t k = 0, count = own->log_length; k < count; k++) {
        int64_t at = next[owner_of(own->log_column[k], owners)]++;
        bag->column[at] = own->log_column[k];
        bag->change[at] = own->log_change[k];
    }
}

typedef struct {
    const hot_cold *schedule;
    row_work *work;
    void *context;
    bool first;
} stretch;

static int64_t most_entries(const hot_cold *schedule, span rows) {
    const int64_t *start = schedule->replicas->task->rows->start;
    return schedule->deal->substituted ? span_size(rows) * schedule->hot.longest_row
                                       : start[rows.end] - start[rows.begin];
}

/* Takes from the hand as many rows as the log has room for, were they all cold. */
static int take_blocks(const hot_cold *schedule, int worker, span *taken) {
    const lane *own = &schedule->lanes[worker];
    bookmark *at = &schedule->bookmarks[worker];
    int64_t room = own->log_limit + schedule->hot.longest_row - own->log_length;
    int count = 0;
    for (; at->next_block < at->dealt.count; at->next_block++) {
        span *block = &at->dealt.blocks[at->next_block], part = *block;
        while (most_entries(schedule, part) > room)
            part.end--;
        room -= most_entries(schedule, part);
        taken[count++] = part;
        block->begin = part.end;
        if (span_size(*block) > 0)
            break;
    }
    return count;
}

static void work_stretch(void *context, int worker) {
    const stretch *job = context;
    const hot_cold *schedule = job->schedule;
    const post *place = &schedule->replicas->seating->posts[worker];
    lane *own = &schedule->lanes[worker];
    bookmark *at = &schedule->bookmarks[worker];
    if (job->first) {
        memcpy(own->hot, schedule->hot_weights[place->replica],
               schedule->hot.count * sizeof *own->hot);
        *at = (bookmark){0};
    }
    view_access access = {.view = schedule->replicas->view[place->replica], .lane = own};
    for (own->log_length = 0; !lane_is_full(own);) {
        if (at->next_block == at->dealt.count) {
            if (!deal_next(schedule->deal, worker, &at->dealt))
                break;
            at->next_block = 0;
        }
        span taken[HAND_SIZE];
        int count = take_blocks(schedule, worker, taken);
        job->work(job->context, worker, &access, taken, count);
    }
    schedule->replicas->task->tallies[worker].sum[BORROWED_BYTES] =
        (double)at->dealt.borrowed_bytes;
    sort_log(own, &schedule->bags[worker], span_size(place->sharers));
}

static void apply_logs(void *context, int worker) {
    const hot_cold *schedule = context;
    const post *place = &schedule->replicas->seating->posts[worker];
    float *view = schedule->replicas->view[place->replica];
    int64_t owner = worker - place->sharers.begin;
    for (int64_t sender = place->sharers.begin; sender < place->sharers.end; sender++) {
        mailbag bag = schedule->bags[sender];
        for (int64_t k = owner ? bag.end[owner - 1] : 0; k < bag.end[owner]; k++) {
            __builtin_prefetch(view + bag.column[min_of(k + 32, bag.end[owner] - 1)], 1);
            view[bag.column[k]] += bag.change[k];
        }
    }
}

static void merge_blocks(void *context, int worker) {
    const hot_cold *schedule = context;
    const plan *seating = schedule->replicas->seating;
    const post *place = &seating->posts[worker];
    float scale = 1 / (float)schedule->overlap;
    span own = slots_for(schedule, worker);
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t count = min_of(TILE, own.end - first);
        const float *before = schedule->hot_weights[place->replica] + first;
        float change[TILE] = {0}, *view = schedule->replicas->view[place->replica];
        for (int64_t sharer = place->sharers.begin; sharer < place->sharers.end; sharer++)
            for (int64_t k = 0; k < count; k++)
                change[k] += schedule->lanes[sharer].hot[first + k] - before[k];
        for (int64_t k = 0; k < count; k++)
            view[schedule->hot.feature[first + k]] = before[k] + scale * change[k];
    }
}

void hot_cold_round(const scheduler *sharing, row_work *work, void *context) {
    hot_cold *schedule = sharing->hot_cold;
    const team *workers = schedule->replicas->task->workers;
    team_run(workers, set_marks, schedule);
    schedule->stretches = 0;
    for (bool more = true; more; schedule->stretches++) {
        team_run(workers, work_stretch,
                 &(stretch){schedule, work, context, schedule->stretches == 0});
        team_run(workers, apply_logs, schedule);
        more = false;
        for (int worker = 0; worker < workers->worker_count; worker++)
            more |= lane_is_full(&schedule->lanes[worker]);
    }
    team_run(workers, merge_blocks, schedule);
}
