/* The file of converted data, as docs/formats.md describes it.
 *
 * The arrays lie between the header and the file's one section, which holds a checksum for each
 * block of them. So threads check blocks side by side, and a rank checks only its own. */
#ifndef PASSEL_IO_CONVERTED_FORMAT_H
#define PASSEL_IO_CONVERTED_FORMAT_H

#include "base/numbers.h"
#include "io/sections.h"

#include <xxhash.h>

enum {
    CONVERTED_HAS_LABELS = 1,
    CONVERTED_HAS_VALUES = 2,
    CONVERTED_KEEPS_DIGITS = 4, /* each of these two needs the one before */
    CONVERTED_HAS_LOW_PARTS = 8,
};

/* A block stays in the cache from its checksum to the check of its content. */
enum { BLOCK_BYTES = 128 << 10, ARRAY_ALIGNMENT = 64 };

typedef struct {
    char magic[8];
    uint32_t version, flags;
    int64_t rows, features, nonzeros, remainders;
} converted_header;

_Static_assert(sizeof(converted_header) == 48, "the header has no padding");

typedef enum {
    ARRAY_INDICES,
    ARRAY_STARTS,
    ARRAY_LABELS,
    ARRAY_COLUMNS,
    ARRAY_REMAINDER_STARTS,
    ARRAY_REMAINDER_COLUMNS,
    ARRAY_VALUES,
    ARRAY_REMAINDERS,
    ARRAY_LOW_PARTS,
    ARRAY_COUNT
} array_kind;

typedef struct {
    int64_t count, item_bytes;
    span bytes;  /* of the file */
    span blocks; /* of all the arrays' together */
} array_layout;

/* Zeros fill the gaps before each array and before the checksums. */
typedef struct {
    array_layout arrays[ARRAY_COUNT];
    span checksums; /* the blocks'; their own follows */
    int64_t file_bytes;
} converted_layout;

extern const file_format CONVERTED_FORMAT;

converted_layout converted_lay_out(const converted_header *header);

static inline span converted_gap_before(const converted_layout *layout, int array) {
    const int64_t header_end = sizeof(converted_header) + sizeof(uint64_t);
    return (span){array ? layout->arrays[array - 1].bytes.end : header_end,
                  array < ARRAY_COUNT ? layout->arrays[array].bytes.begin
                                      : layout->checksums.begin};
}

/* The items of some of an array's blocks. */
static inline span converted_items(const array_layout *array, span blocks) {
    const int64_t each = BLOCK_BYTES / array->item_bytes;
    return (span){min_of((blocks.begin - array->blocks.begin) * each, array->count),
                  min_of((blocks.end - array->blocks.begin) * each, array->count)};
}

static inline uint64_t converted_checksum(const array_layout *array, const void *items,
                                          int64_t block) {
    const span own = converted_items(array, (span){block, block + 1});
    return XXH3_64bits((const char *)items + own.begin * array->item_bytes,
                       span_size(own) * array->item_bytes);
}

#endif
