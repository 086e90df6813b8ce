/* Collects the distinct indices in one shared hash set, sorts them, and looks each entry up. */
#include "io/renumber.h"

#include "base/numbers.h"
#include "io/column_map.h"
#include "io/sort.h"

/* A worker inserts a block between looks at the set's load, and fetches slots AHEAD of their use.
 */
enum { BLOCK = 512, AHEAD = 16 };

typedef struct {
    _Atomic uint64_t *slots; /* an index plus one, or 0 */
    uint64_t size;
    arena memory;
} index_set;

typedef struct {
    index_list indices;
    int worker_count;
    index_set set, outgrown;
    _Atomic int64_t distinct;
    int64_t *inserted; /* by worker */
    atomic_bool unfinished;
    _Atomic int64_t listed;
    feature_table *features;
    column_map map;
} sparse_job;

static span part_of(const sparse_job *job, uint64_t count, int worker) {
    return span_part((span){0, (int64_t)count}, worker, job->worker_count);
}

static uint64_t slot_value(const index_set *set, uint64_t slot) {
    return atomic_load_explicit(&set->slots[slot], memory_order_relaxed);
}

/* Whether the index is new. */
static inline bool insert(const index_set *set, uint64_t index) {
    for (uint64_t slot = index_hash(index, set->size);; slot = (slot + 1) & (set->size - 1)) {
        uint64_t held = slot_value(set, slot);
        if (!held && atomic_compare_exchange_strong(&set->slots[slot], &held, index + 1))
            return true;
        if (held == index + 1)
            return false;
    }
}

/* Goes on where it left off, until done or the set is half full. */
static void insert_entries(void *context, int worker) {
    sparse_job *job = context;
    const index_list indices = job->indices;
    const index_set set = job->set;
    span entries = part_of(job, indices.count, worker);
    int64_t i = entries.begin + job->inserted[worker];
    while (i < entries.end && (uint64_t)job->distinct <= set.size / 2) {
        int64_t added = 0;
        for (int64_t end = min_of(i + BLOCK, entries.end); i < end; i++) {
            uint64_t coming = index_at(&indices, min_of(i + AHEAD, entries.end - 1));
            __builtin_prefetch(&set.slots[index_hash(coming, set.size)]);
            added += insert(&set, index_at(&indices, i));
        }
        if (added)
            job->distinct += added;
    }
    job->inserted[worker] = i - entries.begin;
    if (i < entries.end)
        job->unfinished = true;
}

static void insert_outgrown(void *context, int worker) {
    const sparse_job *job = context;
    span slots = part_of(job, job->outgrown.size, worker);
    for (int64_t slot = slots.begin; slot < slots.end; slot++)
        if (slot_value(&job->outgrown, slot))
            insert(&job->set, slot_value(&job->outgrown, slot) - 1);
}

static bool collect(const team *workers, sparse_job *job) {
    /* The blocks under way must fit in a quarter of the set. */
    uint64_t size = BLOCK;
    while (size < 4ULL * BLOCK * workers->thread_count)
        size *= 2;
    do {
        job->outgrown = job->set;
        job->set = (index_set){.size = size};
        job->set.slots = ARENA_ARRAY(&job->set.memory, _Atomic uint64_t, (int64_t)size);
        if (job->set.slots)
            team_run(workers, insert_outgrown, job);
        arena_release(&job->outgrown.memory);
        if (!job->set.slots)
            return false;
        job->unfinished = false;
        team_run(workers, insert_entries, job);
        size *= 2;
    } while (job->unfinished);
    return true;
}

static void list_set(void *context, int worker) {
    sparse_job *job = context;
    const index_set set = job->set;
    span slots = part_of(job, set.size, worker);
    int64_t count = 0;
    for (int64_t slot = slots.begin; slot < slots.end; slot++)
        count += slot_value(&set, slot) != 0;
    int64_t *next = job->features->index + atomic_fetch_add(&job->listed, count);
    for (const int64_t *end = next + count; next < end; slots.begin++) {
        uint64_t held = slot_value(&set, slots.begin);
        *next = (int64_t)(held - 1);
        next += held != 0;
    }
}

static void replace(void *context, int worker) {
    const sparse_job *job = context;
    const index_list indices = job->indices;
    const column_map map = job->map;
    span entries = part_of(job, indices.count, worker);
    for (int64_t i = entries.begin; i < entries.end; i++) {
        /* A lookup reads a slot, and then the index that the slot points to. */
        if (i + 2L * AHEAD < entries.end) {
            __builtin_prefetch(
                &map.slots[column_map_home(&map, index_at(&indices, i + 2L * AHEAD))]);
            uint64_t home = column_map_home(&map, index_at(&indices, i + AHEAD));
            __builtin_prefetch(&map.features->index[column_map_slot(&map, home)]);
        }
        indices.column[i] = column_map_find(&map, index_at(&indices, i));
    }
}

static bool list_sorted(const team *workers, sparse_job *job) {
    job->features = features_create(job->distinct);
    if (!job->features)
        return false;
    team_run(workers, list_set, job);
    return sort_keys_in_parallel(workers, (uint64_t *)job->features->index,
                                 (uint64_t *)job->set.slots, job->distinct);
}

feature_table *renumber_sparse(const team *workers, const index_list *indices) {
    arena memory = {0};
    sparse_job job = {.indices = *indices,
                      .worker_count = workers->worker_count,
                      .inserted = ARENA_ARRAY(&memory, int64_t, workers->worker_count)};
    bool done = job.inserted && collect(workers, &job) && list_sorted(workers, &job);
    arena_release(&job.set.memory);
    arena_release(&memory);
    if (done && job.distinct <= MAX_FEATURES) {
        done = column_map_build(&job.map, workers, job.features);
        if (done)
            team_run(workers, replace, &job);
        arena_release(&job.map.memory);
    }
    if (done)
        return job.features;
    features_release(job.features);
    return NULL;
}
