#include "io/converted_check.h"

#include "io/low_parts.h"

#include <stdatomic.h>

/* Each worker checks this many blocks between two chances to stop. */
enum { WAVE_BLOCKS = 512 };

typedef struct {
    const team *workers;
    const converted_rows *file;
    const converted_part *part;
    array_kind array;
    int64_t wave;
    atomic_bool damaged, impossible;
    atomic_int failure;
} checker;

/* Those below get `items` of their array, with the one before them readable. */

static bool are_indices(const checker *job, span items) {
    const int64_t *index = job->file->index;
    bool possible = true;
    for (int64_t j = items.begin; j < items.end; j++)
        possible &= index[j] > (j ? index[j - 1] : -1);
    return possible;
}

/* The part's entries were found before the check, and no row may reach beyond them. */
static bool rise_through(const int64_t *start, span rows, span entries, span items) {
    bool possible = start[rows.begin] == entries.begin && start[rows.end] == entries.end;
    for (int64_t i = max_of(items.begin, rows.begin + 1); i < items.end; i++)
        possible &= start[i - 1] <= start[i];
    return possible;
}

static bool are_starts(const checker *job, span items) {
    const converted_rows *file = job->file;
    return rise_through(file->rows.start, file->own, job->part->items[ARRAY_COLUMNS], items);
}

static bool are_remainder_starts(const checker *job, span items) {
    const converted_rows *file = job->file;
    return rise_through(file->rows.remainders.start, file->own, job->part->items[ARRAY_REMAINDERS],
                        items);
}

static bool are_labels(const checker *job, span items) {
    const double *label = job->file->label;
    bool possible = true;
    for (int64_t i = items.begin; i < items.end; i++)
        possible &= is_label(label[i]) && !(label[i] == 0 && signbit(label[i]));
    return possible;
}

/* Columns fall only where a row starts. Counting the falls takes no branch at the rows' ends. */
static bool ascend_in_rows(const converted_rows *file, const int64_t *start,
                           const uint32_t *columns, span items) {
    const int32_t *column = (const int32_t *)columns;
    const int32_t last = (int32_t)(file->rows.column_count - 1);
    const int64_t first = max_of(items.begin, start[file->own.begin] + 1);
    int32_t falls = 0, outside = (column[items.begin] < 0) | (column[items.begin] > last);
    for (int64_t k = first; k < items.end; k++) {
        falls += column[k] <= column[k - 1];
        outside |= (column[k] < 0) | (column[k] > last);
    }
    for (int64_t i = rows_first_from(start, file->own, 0, first); start[i] < items.end; i++)
        falls -= start[i] < start[i + 1] && column[start[i]] <= column[start[i] - 1];
    return !falls && !outside;
}

static bool are_columns(const checker *job, span items) {
    return ascend_in_rows(job->file, job->file->rows.start, job->file->rows.column, items);
}

static int64_t row_of(const converted_rows *file, const int64_t *start, int64_t entry) {
    return rows_first_from(start, file->own, 0, entry + 1) - 1;
}

/* Where a row has a column, or -1. */
static int64_t find_entry(const int64_t *start, const uint32_t *columns, int64_t row,
                          uint32_t column) {
    const uint32_t *found =
        start ? bsearch(&column, columns + start[row], start[row + 1] - start[row], sizeof column,
                        compare_columns)
              : NULL;
    return found ? found - columns : -1;
}

static bool are_remainder_columns(const checker *job, span items) {
    const row_remainders *rest = &job->file->rows.remainders;
    return ascend_in_rows(job->file, rest->start, rest->column, items);
}

static bool are_values(const checker *job, span items) {
    const sparse_rows *rows = &job->file->rows;
    int impossible = 0, zeros = 0;
    for (int64_t k = items.begin; k < items.end; k++) {
        impossible |= !(fabsf(rows->value[k]) <= FLT_MAX);
        zeros |= rows->value[k] == 0;
    }
    for (int64_t k = items.begin; zeros && k < items.end; k++)
        impossible |= rows->value[k] == 0 &&
                      find_entry(rows->remainders.start, rows->remainders.column,
                                 row_of(job->file, rows->start, k), rows->column[k]) < 0;
    return !impossible;
}

static bool are_remainders(const checker *job, span items) {
    const sparse_rows *rows = &job->file->rows;
    const row_remainders *rest = &rows->remainders;
    for (int64_t k = items.begin, row = row_of(job->file, rest->start, k); k < items.end; k++) {
        while (rest->start[row + 1] <= k)
            row++;
        const int64_t entry = find_entry(rows->start, rows->column, row, rest->column[k]);
        if (entry < 0 || rest->value[k] == 0)
            return false;
        const double exact = rows->value[entry] + rest->value[k];
        if ((fabs(exact) < FLT_MIN ? 0 : (float)exact) != rows->value[entry])
            return false;
    }
    return true;
}

/* A value must still round to its float32. A remainder stands in for one that is too small. */
static bool are_low_parts(const checker *job, span items) {
    enum { HALF_WAY = 1 << 28 }; /* in float64 steps, to the next float32 */
    const float *value = job->file->rows.value;
    const uint32_t *low = job->file->low;
    int impossible = 0;
    for (int64_t k = items.begin; k < items.end; k++) {
        const int32_t steps = (int32_t)low[k] >> 2, most = HALF_WAY - (fabsf(value[k]) == FLT_MAX);
        impossible |= (low[k] != 0) & (value[k] != 0) &
                      (((low[k] & 3) != LOW_HOLDS_STEPS) | (steps < -HALF_WAY) | (steps > most));
    }
    return !impossible;
}

static bool (*const ARE_POSSIBLE[ARRAY_COUNT])(const checker *, span) = {
    are_indices,           are_starts, are_labels,     are_columns,  are_remainder_starts,
    are_remainder_columns, are_values, are_remainders, are_low_parts};

static span blocks_needed(const converted_part *part, array_kind kind) {
    const array_layout *array = &part->layout.arrays[kind];
    const int64_t each = BLOCK_BYTES / array->item_bytes, first = array->blocks.begin;
    const span items = part->items[kind];
    return span_size(items) ? (span){first + items.begin / each, first + (items.end - 1) / each + 1}
                            : (span){first, first};
}

static span bytes_of(const array_layout *array, span blocks) {
    const span items = converted_items(array, blocks);
    return (span){array->bytes.begin + items.begin * array->item_bytes,
                  array->bytes.begin + items.end * array->item_bytes};
}

span converted_bytes_needed(const converted_part *part, array_kind array) {
    return bytes_of(&part->layout.arrays[array], blocks_needed(part, array));
}

static void check_block(checker *job, int64_t block) {
    const array_layout *array = &job->part->layout.arrays[job->array];
    const char *bytes = image_bytes(job->file->image);
    const uint64_t *checksums = (const uint64_t *)(bytes + job->part->layout.checksums.begin);
    const span held = converted_items(array, (span){block, block + 1});
    const span wanted = job->part->items[job->array];
    if (converted_checksum(array, bytes + array->bytes.begin, block) != checksums[block])
        job->damaged = true;
    else if (!ARE_POSSIBLE[job->array](
                 job, (span){max_of(held.begin, wanted.begin), min_of(held.end, wanted.end)}))
        job->impossible = true;
}

/* A worker keeps to one stretch, so pages from the disk land near the one that trains on them. */
static void check_wave(void *context, int worker) {
    checker *job = context;
    const span own =
        span_part(blocks_needed(job->part, job->array), worker, job->workers->worker_count);
    const int64_t first = min_of(own.begin + job->wave * WAVE_BLOCKS, own.end);
    const span blocks = {first, min_of(first + WAVE_BLOCKS, own.end)};
    int failure =
        image_fetch(job->file->image, bytes_of(&job->part->layout.arrays[job->array], blocks));
    if (failure)
        job->failure = failure;
    for (int64_t block = blocks.begin; block < blocks.end && !failure; block++)
        check_block(job, block);
}

static bool has_sound_frame(const section_reader *reader, const converted_layout *layout,
                            const converted_rows *file) {
    const char *bytes = image_bytes(file->image);
    char filling = 0;
    for (int k = 0; k <= ARRAY_COUNT; k++) {
        const span gap = converted_gap_before(layout, k);
        for (int64_t i = gap.begin; i < gap.end; i++)
            filling = (char)(filling | bytes[i]);
    }
    return !filling &&
           file->checksum == XXH3_64bits_withSeed(bytes + layout->checksums.begin,
                                                  span_size(layout->checksums), reader->checksum);
}

/* An array is checked only once those before it are sound. */
passel_status converted_check(const team *workers, const section_reader *reader,
                              const converted_rows *file, const converted_part *part,
                              interrupt *watch, passel_error *error) {
    checker job = {workers, file, part, .damaged = !has_sound_frame(reader, &part->layout, file)};
    const int64_t wave_blocks = (int64_t)WAVE_BLOCKS * workers->worker_count;
    for (; job.array < ARRAY_COUNT; job.array++) {
        const int64_t blocks = span_size(blocks_needed(part, job.array));
        for (job.wave = 0; job.wave * wave_blocks < blocks; job.wave++) {
            if (interrupt_came(watch))
                return FAIL_INTERRUPTED(error);
            team_run(workers, check_wave, &job);
            if (job.failure)
                return source_report(reader->input, job.failure, 1, error);
            if (job.damaged || job.impossible)
                return sections_refuse(reader, job.damaged ? FILE_DAMAGED : FILE_IMPOSSIBLE, error);
        }
    }
    return PASSEL_OK;
}
