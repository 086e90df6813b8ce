#include "io/converted_format.h"

const file_format CONVERTED_FORMAT = {"converted data", "not converted data", "\x89PASROW\x1a", 1,
                                      (const size_t[]){sizeof(converted_header)}};

/* The kernels may read a vector beyond an array's end. */
static int64_t place_after(int64_t end) {
    return (end + BUFFER_SLACK + ARRAY_ALIGNMENT - 1) / ARRAY_ALIGNMENT * ARRAY_ALIGNMENT;
}

converted_layout converted_lay_out(const converted_header *header) {
    converted_layout layout = {{
        [ARRAY_INDICES] = {header->features, sizeof(int64_t)},
        [ARRAY_STARTS] = {header->rows + 1, sizeof(int64_t)},
        [ARRAY_LABELS] = {header->flags & CONVERTED_HAS_LABELS ? header->rows : 0, sizeof(double)},
        [ARRAY_COLUMNS] = {header->nonzeros, sizeof(uint32_t)},
        [ARRAY_REMAINDER_STARTS] = {header->remainders ? header->rows + 1 : 0, sizeof(int64_t)},
        [ARRAY_REMAINDER_COLUMNS] = {header->remainders, sizeof(uint32_t)},
        [ARRAY_VALUES] = {header->flags & CONVERTED_HAS_VALUES ? header->nonzeros : 0,
                          sizeof(float)},
        [ARRAY_REMAINDERS] = {header->remainders, sizeof(double)},
        [ARRAY_LOW_PARTS] = {header->flags & CONVERTED_HAS_LOW_PARTS ? header->nonzeros : 0,
                             sizeof(uint32_t)},
    }};
    int64_t offset = place_after(converted_gap_before(&layout, 0).begin), block = 0;
    for (array_layout *array = layout.arrays; array < layout.arrays + ARRAY_COUNT; array++) {
        const int64_t size = array->count * array->item_bytes;
        array->bytes = (span){offset, offset + size};
        array->blocks = (span){block, block + (size + BLOCK_BYTES - 1) / BLOCK_BYTES};
        offset = place_after(array->bytes.end);
        block = array->blocks.end;
    }
    layout.checksums = (span){offset, offset + block * (int64_t)sizeof(uint64_t)};
    layout.file_bytes = layout.checksums.end + (int64_t)sizeof(uint64_t);
    return layout;
}
