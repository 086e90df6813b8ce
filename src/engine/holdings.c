#include "engine/holdings.h"

typedef struct {
    int64_t sole, shared;
} held_count;

typedef struct {
    const dealer *deal;
    const problem *task;
    int64_t words;
    uint64_t **held;    /* for each agent, a bit for each feature */
    held_count *counts; /* by worker and agent: of the worker's features; later their offsets */
    holdings found;
} census;

static void mark_columns(const sparse_rows *rows, span block, uint64_t *held) {
    for (int64_t at = rows->start[block.begin], end = rows->start[block.end]; at < end; at++) {
        uint64_t *word = held + rows->column[at] / 64, bit = UINT64_C(1) << rows->column[at] % 64;
        if (!(__atomic_load_n(word, __ATOMIC_RELAXED) & bit))
            __atomic_fetch_or(word, bit, __ATOMIC_RELAXED);
    }
}

static void mark_rows(void *context, int worker) {
    const census *job = context;
    const plan *seating = job->deal->seating;
    int own = seating->posts[worker].agent;
    span workers = seating->agents[own].workers;
    span part = span_part((span){0, job->deal->blocks}, worker - workers.begin, span_size(workers));
    for (int64_t number = part.begin; number < part.end; number++) {
        span block = deal_block_of(job->deal, own, number);
        mark_columns(job->task->rows, block, job->held[own]);
        if (job->deal->lending)
            mark_columns(job->task->rows, block, job->held[deal_borrower(job->deal, own, number)]);
    }
}

/* The features of a word that do not have exactly one holder. */
static uint64_t shared_bits(const census *job, int64_t word) {
    uint64_t once = 0, twice = 0;
    for (int k = 0; k < job->deal->seating->agent_count; k++) {
        twice |= once & job->held[k][word];
        once |= job->held[k][word];
    }
    int64_t features = job->task->rows->column_count - 64 * word;
    return (twice | ~once) & (features < 64 ? (UINT64_C(1) << features) - 1 : UINT64_MAX);
}

static span words_of(const census *job, int worker) {
    return span_part((span){0, job->words}, worker, job->deal->seating->worker_count);
}

static void count_words(void *context, int worker) {
    const census *job = context;
    int agents = job->deal->seating->agent_count;
    held_count *counts = job->counts + (int64_t)worker * agents;
    int64_t places = 0;
    span words = words_of(job, worker);
    for (int64_t word = words.begin; word < words.end; word++) {
        uint64_t shared = shared_bits(job, word);
        places += __builtin_popcountll(shared);
        for (int k = 0; k < agents; k++) {
            counts[k].sole += __builtin_popcountll(job->held[k][word] & ~shared);
            counts[k].shared += __builtin_popcountll(job->held[k][word] & shared);
        }
    }
    job->found.first_place[worker + 1] = places;
}

/* Turns the counts into the places and entries at which each worker starts. */
static void add_up(census *job, arena *memory) {
    int agents = job->deal->seating->agent_count, workers = job->deal->seating->worker_count;
    int64_t place = 0;
    for (int k = 0; k < agents && !memory->failed; k++) {
        holding *own = &job->found.of_agent[k];
        own->sole_places.begin = place;
        for (int worker = 0; worker < workers; worker++) {
            held_count *count = &job->counts[(int64_t)worker * agents + k], size = *count;
            *count = (held_count){place, own->shared_count};
            place += size.sole;
            own->first_entry[worker + 1] = own->shared_count += size.shared;
        }
        own->sole_places.end = place;
        own->shared_feature = ARENA_ARRAY(memory, uint32_t, own->shared_count);
        own->shared_place = ARENA_ARRAY(memory, uint32_t, own->shared_count);
    }
    job->found.first_place[0] = place;
    for (int worker = 0; worker < workers; worker++)
        job->found.first_place[worker + 1] += job->found.first_place[worker];
}

static void list_words(void *context, int worker) {
    const census *job = context;
    int agents = job->deal->seating->agent_count;
    held_count *next = job->counts + (int64_t)worker * agents;
    int64_t place = job->found.first_place[worker];
    span words = words_of(job, worker);
    for (int64_t word = words.begin; word < words.end; word++) {
        uint64_t shared = shared_bits(job, word);
        uint32_t first = (uint32_t)(64 * word), place_of[64];
        for (uint64_t left = shared; left; left &= left - 1) {
            place_of[__builtin_ctzll(left)] = (uint32_t)place;
            job->found.feature_at[place++] = first + __builtin_ctzll(left);
        }
        for (int k = 0; k < agents; k++) {
            const holding *own = &job->found.of_agent[k];
            for (uint64_t left = job->held[k][word] & ~shared; left; left &= left - 1)
                job->found.feature_at[next[k].sole++] = first + __builtin_ctzll(left);
            for (uint64_t left = job->held[k][word] & shared; left; left &= left - 1) {
                own->shared_feature[next[k].shared] = first + __builtin_ctzll(left);
                own->shared_place[next[k].shared++] = place_of[__builtin_ctzll(left)];
            }
        }
    }
}

holdings holdings_find(const dealer *deal, problem *task, arena *memory) {
    int agents = deal->seating->agent_count, workers = deal->seating->worker_count;
    arena scratch = {0};
    census job = {.deal = deal,
                  .task = task,
                  .words = (task->rows->column_count + 63) / 64,
                  .held = ARENA_ARRAY(&scratch, uint64_t *, agents),
                  .counts = ARENA_ARRAY(&scratch, held_count, (int64_t)workers * agents),
                  .found = {ARENA_ARRAY(memory, holding, agents),
                            ARENA_ARRAY(memory, uint32_t, task->rows->column_count),
                            ARENA_ARRAY(memory, int64_t, workers + 1)}};
    for (int k = 0; k < agents && !scratch.failed && !memory->failed; k++) {
        job.held[k] = ARENA_ARRAY(&scratch, uint64_t, job.words);
        job.found.of_agent[k].first_entry = ARENA_ARRAY(memory, int64_t, workers + 1);
    }
    memory->failed |= scratch.failed;
    if (!memory->failed) {
        team_run(task->workers, mark_rows, &job);
        task->visits += (double)rows_nonzeros(task->rows);
        team_run(task->workers, count_words, &job);
        problem_count_reduction(task, agents, job.words * (int64_t)sizeof(uint64_t));
        add_up(&job, memory);
    }
    if (!memory->failed)
        team_run(task->workers, list_words, &job);
    arena_release(&scratch);
    return job.found;
}
