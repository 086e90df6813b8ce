/* From a file's index to its column. */
#ifndef PASSEL_IO_COLUMN_MAP_H
#define PASSEL_IO_COLUMN_MAP_H

#include "io/features.h"
#include "numa/team.h"

#define NO_COLUMN UINT32_MAX

/* A slot holds a column plus one, or 0. Where indices are dense, an index is its own slot. */
typedef struct {
    const feature_table *features;
    _Atomic uint32_t *slots;
    uint64_t size;
    bool hashed; /* with linear probing; `size` is then a power of two */
    arena memory;
} column_map;

/* One of `size` slots, a power of two. Two rounds, so that strided indices spread as well. */
static inline uint64_t index_hash(uint64_t index, uint64_t size) {
    const uint64_t golden = 0x9e3779b97f4a7c15;
    uint64_t mixed = index * golden;
    mixed = (mixed ^ mixed >> 32) * golden;
    return (mixed ^ mixed >> 32) & (size - 1);
}

/* False without memory. Release `memory` either way. */
bool column_map_build(column_map *map, const team *workers, const feature_table *features);

static inline uint64_t column_map_home(const column_map *map, uint64_t index) {
    return map->hashed ? index_hash(index, map->size) : index;
}

static inline uint32_t column_map_slot(const column_map *map, uint64_t slot) {
    return atomic_load_explicit(&map->slots[slot], memory_order_relaxed) - 1;
}

static inline uint32_t column_map_find(const column_map *map, uint64_t index) {
    if (!map->hashed)
        return index < map->size ? column_map_slot(map, index) : NO_COLUMN;
    for (uint64_t slot = index_hash(index, map->size);; slot = (slot + 1) & (map->size - 1)) {
        uint32_t column = column_map_slot(map, slot);
        if (column == NO_COLUMN || (uint64_t)map->features->index[column] == index)
            return column;
    }
}

#endif
