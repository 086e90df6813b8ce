/* Marks the indices in bitmaps, joins those, and turns the marks into a table of ranks. */
#include "io/renumber.h"

#include "base/numbers.h"
#include "ranks/union.h"

/* Marking a shared bitmap costs four times as much, in cache lines that change hands. So workers
 * get their own, as far as these bytes and one for each entry go. */
enum { FREE_BITMAP_BYTES = 4 << 20, CACHE_LINE = 64 };

enum { WORD_BITS = 64, MARKING_STREAMS = 4 };

typedef struct {
    index_list indices;
    int worker_count, bitmap_count;
    int64_t bitmap_words;
    uint64_t *bitmaps;   /* the first becomes their union */
    uint32_t *rank;      /* by index; NULL if the indices have no gaps */
    int64_t *first_rank; /* by worker */
    feature_table *features;
} dense_job;

static span words_of(const dense_job *job, int worker) {
    return span_part((span){0, job->bitmap_words}, worker, job->worker_count);
}

static inline void set_bit(uint64_t *bits, uint32_t index) {
    bits[index / WORD_BITS] |= 1ULL << index % WORD_BITS;
}

static void mark(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    /* Neighbouring workers may share a thread, so the bitmaps are dealt out evenly. */
    int64_t bitmap = (int64_t)worker * job.bitmap_count / job.worker_count;
    if (bitmap == (worker + 1L) * job.bitmap_count / job.worker_count)
        return;
    uint64_t *bits = job.bitmaps + bitmap * job.bitmap_words;
    span entries = span_part((span){0, job.indices.count}, bitmap, job.bitmap_count);
    const uint32_t *index = job.indices.low + entries.begin;
    /* Neighbours in a row often share a word, and would wait for each other. */
    const int64_t stride = span_size(entries) / MARKING_STREAMS;
    for (int64_t i = 0; i < stride; i++)
        for (int stream = 0; stream < MARKING_STREAMS; stream++)
            set_bit(bits, index[stream * stride + i]);
    for (int64_t i = MARKING_STREAMS * stride; i < span_size(entries); i++)
        set_bit(bits, index[i]);
}

static void join_and_count(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    span words = words_of(&job, worker);
    for (int64_t bitmap = 1; bitmap < job.bitmap_count; bitmap++)
        for (int64_t i = words.begin; i < words.end; i++)
            job.bitmaps[i] |= job.bitmaps[bitmap * job.bitmap_words + i];
    int64_t count = 0;
    for (int64_t i = words.begin; i < words.end; i++)
        count += __builtin_popcountll(job.bitmaps[i]);
    job.first_rank[worker + 1] = count;
}

static void rank_marks(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    int64_t *listed = job.features->index, rank = job.first_rank[worker];
    const int64_t end = job.first_rank[worker + 1];
    if (!job.rank) {
        for (int64_t least = job.indices.origin + !(job.bitmaps[0] & 1); rank < end; rank++)
            listed[rank] = least + rank;
        return;
    }
    for (uint64_t index = WORD_BITS * words_of(&job, worker).begin; rank < end; index++) {
        listed[rank] = job.indices.origin + (int64_t)index;
        job.rank[index] = (uint32_t)rank;
        rank += (int64_t)(job.bitmaps[index / WORD_BITS] >> index % WORD_BITS & 1);
    }
}

static void replace(void *context, int worker) {
    const dense_job job = *(dense_job *)context;
    span entries = span_part((span){0, job.indices.count}, worker, job.worker_count);
    const uint32_t *index = job.indices.low;
    uint32_t *column = job.indices.column;
    if (job.rank) {
        for (int64_t i = entries.begin; i < entries.end; i++)
            column[i] = job.rank[index[i]];
    } else if (job.features->count < (int64_t)job.indices.largest + 1) {
        for (int64_t i = entries.begin; i < entries.end; i++)
            column[i] = index[i] - 1;
    }
}

static feature_table *run_steps(const team *workers, dense_job *job, arena *memory) {
    team_run(workers, mark, job);
    team_run(workers, join_and_count, job);
    if (job->indices.ranks) {
        union_of_bitmaps(job->indices.ranks, (uint8_t *)job->bitmaps,
                         job->bitmap_words * WORD_BITS / 8);
        team_run(workers, join_and_count, job);
    }
    for (int worker = 0; worker < job->worker_count; worker++)
        job->first_rank[worker + 1] += job->first_rank[worker];
    int64_t count = job->first_rank[job->worker_count], largest = (int64_t)job->indices.largest;
    /* Most files count from 0 or 1 and skip nothing. */
    if (count < largest + (int64_t)(job->bitmaps[0] & 1))
        job->rank = ARENA_ARRAY(memory, uint32_t, largest + 1);
    job->features = memory->failed ? NULL : features_create(count);
    if (job->features) {
        team_run(workers, rank_marks, job);
        team_run(workers, replace, job);
    }
    return job->features;
}

feature_table *renumber_dense(const team *workers, const index_list *indices) {
    arena memory = {0};
    dense_job job = {.indices = *indices, .worker_count = workers->worker_count};
    const int64_t bitmap_bytes = ((int64_t)indices->largest / 8 / CACHE_LINE + 1) * CACHE_LINE;
    job.bitmap_words = bitmap_bytes * 8 / WORD_BITS;
    int64_t affordable = (FREE_BITMAP_BYTES + indices->count) / bitmap_bytes;
    job.bitmap_count = (int)max_of(1, min_of(workers->thread_count, affordable));
    job.bitmaps = arena_take(&memory, job.bitmap_count, bitmap_bytes);
    job.first_rank = ARENA_ARRAY(&memory, int64_t, job.worker_count + 1);
    feature_table *features = memory.failed ? NULL : run_steps(workers, &job, &memory);
    arena_release(&memory);
    return features;
}
