#include "solvers/row_masks.h"

enum { LEAST_MASKED_COLUMNS = 24 };

/* Filling costs as much for eight columns as gathering and scattering do for two. */
static const double LEAST_DENSITY = 0.3;

row_masks row_masks_start(const sparse_rows *rows, arena *memory) {
    int64_t columns = rows->column_count, nonzeros = rows_nonzeros(rows);
    if (!rows->value || columns < LEAST_MASKED_COLUMNS || columns > MOST_MASKED_COLUMNS)
        return (row_masks){0};
    /* With less than a gap in ten rows, the rest need no filling. */
    int64_t gaps = rows->count * columns - nonzeros;
    if ((double)nonzeros < LEAST_DENSITY * (double)(rows->count * columns) ||
        gaps <= rows->count / 10)
        return (row_masks){0};
    uint32_t *counting = ARENA_ARRAY(memory, uint32_t, columns);
    for (uint32_t column = 0; counting && column < columns; column++)
        counting[column] = column;
    int64_t words = (columns + 63) / 64;
    return (row_masks){ARENA_ARRAY(memory, uint64_t, rows->count * words), words, columns, counting,
                       rows->value + nonzeros};
}

int64_t row_masks_fill(const row_masks *masks, const sparse_rows *rows, span part) {
    const uint32_t *columns = rows->column;
    for (int64_t i = part.begin; i < part.end; i++) {
        uint64_t *bits = masks->bits + i * masks->words, held = 0;
        uint32_t word = 0;
        for (int64_t k = rows->start[i], end = rows->start[i + 1]; k < end; k++) {
            uint32_t column = columns[k];
            held = (column / 64 == word ? held : 0) | (uint64_t)1 << column % 64;
            word = column / 64;
            bits[word] = held;
        }
    }
    return rows->start[part.end] - rows->start[part.begin];
}
