#include "io/column_map.h"

#include "base/numbers.h"

/* Slots for each feature, at most, and at least half as many when hashed. */
enum { SLOTS_PER_FEATURE = 8, FREE_SLOTS = 1 << 16 };

typedef struct {
    const column_map *map;
    int worker_count;
} map_filling;

static void fill_part(void *context, int worker) {
    const map_filling *filling = context;
    const column_map *map = filling->map;
    span columns = span_part((span){0, map->features->count}, worker, filling->worker_count);
    for (int64_t column = columns.begin; column < columns.end; column++) {
        uint64_t slot = column_map_home(map, map->features->index[column]);
        uint32_t vacant = 0;
        while (!atomic_compare_exchange_strong(&map->slots[slot], &vacant, (uint32_t)column + 1)) {
            vacant = 0;
            slot = (slot + 1) & (map->size - 1);
        }
    }
}

bool column_map_build(column_map *map, const team *workers, const feature_table *features) {
    uint64_t most = SLOTS_PER_FEATURE * features->count + FREE_SLOTS;
    uint64_t largest = features->count ? features->index[features->count - 1] : 0;
    *map = (column_map){.features = features, .size = largest + 1, .hashed = largest >= most};
    if (map->hashed)
        map->size = 1ULL << (63 - __builtin_clzll(most));
    map->slots = ARENA_ARRAY(&map->memory, _Atomic uint32_t, (int64_t)map->size);
    if (map->slots)
        team_run(workers, fill_part, &(map_filling){map, workers->worker_count});
    return map->slots;
}
