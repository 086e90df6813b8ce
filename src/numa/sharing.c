#include "numa/sharing.h"

#include "base/arena.h"
#include "base/numbers.h"

#include <limits.h>
#include <xxhash.h>

enum { WORD_BITS = sizeof(unsigned long) * CHAR_BIT };

/* A core, and the ranks of this host that may use it. */
typedef struct {
    hwloc_obj_t core;
    uint64_t claimants; /* a hash of them */
    int count, before;  /* all of them, and those below this rank */
} claim;

typedef struct {
    const rank_set *ranks;
    const unsigned long *words; /* `width` of them for each rank */
    int width;
} mask_table;

static bool may_use(const mask_table *masks, int rank, hwloc_obj_t core) {
    if (ranks_host(masks->ranks, rank) != ranks_host(masks->ranks, ranks_own(masks->ranks)))
        return false;
    for (int k = 0; k < masks->width; k++)
        if (masks->words[(int64_t)rank * masks->width + k] &
            hwloc_bitmap_to_ith_ulong(core->cpuset, (unsigned)k))
            return true;
    return false;
}

/* In hwloc's order, which keeps the cores of a domain together. Returns their number. */
static int list_claims(const topology *loaded, const mask_table *masks, claim *claims) {
    int count = 0;
    for (hwloc_obj_t cpu = NULL;
         (cpu = hwloc_get_next_obj_by_type(loaded->hwloc, HWLOC_OBJ_PU, cpu));) {
        claim next = {topology_core(loaded, cpu)};
        if (!hwloc_bitmap_isset(loaded->usable, cpu->os_index) ||
            (count > 0 && claims[count - 1].core == next.core))
            continue;
        for (int rank = 0; rank < ranks_count(masks->ranks); rank++) {
            if (!may_use(masks, rank, next.core))
                continue;
            next.claimants = XXH3_64bits_withSeed(&rank, sizeof rank, next.claimants);
            next.count++;
            next.before += rank < ranks_own(masks->ranks);
        }
        claims[count++] = next;
    }
    return count;
}

static bool is_won(const claim *claims, int count, int which) {
    int64_t alike = 0, place = 0;
    for (int k = 0; k < count; k++) {
        alike += claims[k].claimants == claims[which].claimants;
        place += claims[k].claimants == claims[which].claimants && k < which;
    }
    span own = span_part((span){0, alike}, claims[which].before, max_of(1, claims[which].count));
    return alike >= claims[which].count && place >= own.begin && place < own.end;
}

static bool keep_won_cores(topology *loaded, const claim *claims, int count) {
    int won = 0;
    for (int k = 0; k < count; k++)
        won += is_won(claims, count, k);
    for (int k = 0; won > 0 && k < count; k++)
        if (!is_won(claims, count, k) &&
            hwloc_bitmap_andnot(loaded->usable, loaded->usable, claims[k].core->cpuset) != 0)
            return false;
    loaded->crowded = won == 0;
    return true;
}

int sharing_divide_cores(topology *loaded, rank_set *ranks) {
    int width = (int)ranks_most(ranks, hwloc_bitmap_last(loaded->usable)) / WORD_BITS + 1;
    arena memory = {0};
    unsigned long *own = ARENA_ARRAY(&memory, unsigned long, width);
    claim *claims =
        ARENA_ARRAY(&memory, claim, hwloc_get_nbobjs_by_type(loaded->hwloc, HWLOC_OBJ_PU));
    bool done = !ranks_any(ranks, memory.failed) && !memory.failed;
    if (done) {
        hwloc_bitmap_to_ulongs(loaded->usable, (unsigned)width, own);
        mask_table masks = {ranks, ranks_gather(ranks, own, width * (int)sizeof *own), width};
        done = keep_won_cores(loaded, claims, list_claims(loaded, &masks, claims));
    }
    arena_release(&memory);
    int neighbours = 0;
    for (int rank = 0; rank < ranks_count(ranks); rank++)
        neighbours += ranks_host(ranks, rank) == ranks_host(ranks, ranks_own(ranks));
    int cpus =
        loaded->is_here ? hwloc_bitmap_weight(loaded->usable) : loaded->affinity_cpus / neighbours;
    loaded->affinity_cpus = loaded->crowded ? 1 : (int)max_of(1, cpus);
    return done ? neighbours : 0;
}
