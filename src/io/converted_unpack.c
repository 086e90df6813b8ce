/* Converted rows as the parser would give them, for prediction and for sets of several files. */
#include "io/converted.h"
#include "io/low_parts.h"
#include "io/remainders.h"

#include <errno.h>

enum { ENTRY_BYTES = sizeof " 1:1" - 1 };

static int64_t work_before(const converted_rows *file, int64_t row) {
    return file->rows.start[row] + CONVERTED_ROW_COST * row;
}

int64_t converted_length(const converted_rows *file) {
    return ENTRY_BYTES * (work_before(file, file->own.end) - work_before(file, file->own.begin));
}

static int64_t row_at_length(const converted_rows *file, int64_t length) {
    return rows_first_from(file->rows.start, file->own, CONVERTED_ROW_COST,
                           work_before(file, file->own.begin) + length / ENTRY_BYTES);
}

static void unpack_indices(const converted_rows *file, int64_t first, row_batch *batch) {
    const uint32_t *column = file->rows.column + first;
    const int64_t *index = file->index, count = batch->entry_count;
    batch_entry *entries = batch->entries.data;
    uint32_t largest = 0;
    for (int64_t k = 0; k < count; k++) {
        entries[k] = (batch_entry){(uint64_t)index[column[k]], 1};
        largest = column[k] > largest ? column[k] : largest;
    }
    batch->largest_index = count ? (uint64_t)index[largest] : 0;
}

static void unpack_values(const converted_rows *file, span own, double *exact, row_batch *batch) {
    const sparse_rows *rows = &file->rows;
    batch_entry *entry = batch->entries.data;
    bool has_values = false, has_extreme_values = false;
    for (int64_t i = own.begin; i < own.end; i++) {
        rows_exact_row(rows, file->keeps_digits, file->low, i, exact);
        for (int64_t k = 0, length = rows->start[i + 1] - rows->start[i]; k < length; k++) {
            (entry++)->value = exact[k];
            has_values |= exact[k] != 1;
            has_extreme_values |= is_extreme(exact[k]);
        }
    }
    batch->has_values = has_values;
    batch->has_long_values =
        has_values && (!file->keeps_digits || file->low || rows->remainders.start);
    batch->has_extreme_values = has_extreme_values;
}

void converted_unpack(const converted_rows *file, span range, bool with_entries, row_batch *batch) {
    const span own = {row_at_length(file, range.begin), row_at_length(file, range.end)};
    const int64_t *start = file->rows.start, count = span_size(own);
    const int64_t first = start[own.begin], entries = start[own.end] - first;
    *batch = (row_batch){.rows = batch->rows, .entries = batch->entries};
    if (!count)
        return;
    /* One row's values at a time pass through the room after the entries. */
    if (!BUFFER_RESERVE(&batch->rows, batch_row, count) ||
        !buffer_reserve(&batch->entries,
                        entries * (int64_t)(sizeof(batch_entry) + sizeof(double)))) {
        batch->failure = ENOMEM;
        return;
    }
    batch->row_count = batch->line_count = count;
    batch->first_row = own.begin;
    batch->entry_count = entries;
    batch->first_labelled_line = file->label != NULL;
    batch->first_unlabelled_line = file->label == NULL;
    batch_row *rows = batch->rows.data;
    for (int64_t i = 0; i < count; i++)
        rows[i] = (batch_row){file->label ? file->label[own.begin + i] : 0,
                              (uint32_t)(start[own.begin + i + 1] - first), (uint32_t)i + 1};
    if (with_entries)
        unpack_indices(file, first, batch);
    if (with_entries && file->rows.value)
        unpack_values(file, own, (double *)((batch_entry *)batch->entries.data + entries), batch);
}
