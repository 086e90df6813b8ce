#include "base/limits.h"
#include "io/converted_check.h"

#include <errno.h>
#include <string.h>

bool converted_is_next(source *input) {
    return sections_are_next(input, &CONVERTED_FORMAT);
}

static bool is_possible(const converted_header *header) {
    const uint32_t precision = header->flags / CONVERTED_HAS_VALUES;
    return (precision == 0 || precision == 1 || precision == 3 || precision == 7) &&
           header->rows > 0 && header->rows <= MAX_ROWS && header->features >= 0 &&
           header->features <= min_of(MAX_FEATURES, header->nonzeros) &&
           header->nonzeros <= MAX_NONZEROS && header->remainders >= 0 &&
           header->remainders <= (precision ? header->nonzeros : 0);
}

/* Reads starts before they are checked, to find which part to check. */
typedef struct {
    const source *input;
    const converted_header *header;
    const array_layout *arrays;
    int failure;
} prober;

static int64_t probe(prober *job, array_kind starts, int64_t row, int64_t entries) {
    int64_t start = row ? entries : 0;
    if (row > 0 && row < job->header->rows && entries && !job->failure)
        job->failure =
            source_read_at(job->input, (char *)&start, sizeof start,
                           job->arrays[starts].bytes.begin + row * (int64_t)sizeof start);
    return start;
}

/* The row that lies as far into the rows as `offset` does into the file. Whatever the starts hold,
 * a greater offset never gives an earlier row. */
static int64_t row_at_offset(prober *job, int64_t offset) {
    const int64_t nonzeros = job->header->nonzeros;
    span rows = {0, job->header->rows};
    if (!offset || offset >= job->input->size)
        return offset ? rows.end : 0;
    const int64_t work = (int64_t)((double)offset / (double)job->input->size *
                                   (double)(nonzeros + CONVERTED_ROW_COST * rows.end));
    while (span_size(rows)) {
        const int64_t middle = rows.begin + span_size(rows) / 2;
        const bool early =
            probe(job, ARRAY_STARTS, middle, nonzeros) < work - CONVERTED_ROW_COST * middle;
        rows = early ? (span){middle + 1, rows.end} : (span){rows.begin, middle};
    }
    return rows.begin;
}

/* Damaged starts give none, which the check then refuses. */
static span entries_of(prober *job, array_kind starts, span rows, int64_t entries) {
    const span own = {probe(job, starts, rows.begin, entries),
                      probe(job, starts, rows.end, entries)};
    return own.begin >= 0 && own.begin <= own.end && own.end <= entries ? own : (span){0};
}

static int choose_part(const source *input, const converted_header *header, span share,
                       converted_part *part) {
    prober job = {input, header, part->layout.arrays};
    const span rows = {row_at_offset(&job, share.begin), row_at_offset(&job, share.end)};
    span *items = part->items;
    items[ARRAY_INDICES] = (span){0, header->features};
    items[ARRAY_STARTS] = items[ARRAY_REMAINDER_STARTS] = (span){rows.begin, rows.end + 1};
    items[ARRAY_LABELS] = rows;
    items[ARRAY_COLUMNS] = items[ARRAY_VALUES] = items[ARRAY_LOW_PARTS] =
        entries_of(&job, ARRAY_STARTS, rows, header->nonzeros);
    items[ARRAY_REMAINDER_COLUMNS] = items[ARRAY_REMAINDERS] =
        entries_of(&job, ARRAY_REMAINDER_STARTS, rows, header->remainders);
    for (int k = 0; k < ARRAY_COUNT; k++)
        items[k] = job.arrays[k].count ? items[k] : (span){0};
    return job.failure;
}

static passel_status map_part(const team *workers, const section_reader *reader,
                              const converted_part *part, file_image **image, passel_error *error) {
    const converted_layout *layout = &part->layout;
    const source *input = reader->input;
    if (input->size != layout->file_bytes)
        return sections_refuse(
            reader, input->size < layout->file_bytes ? FILE_CUT_SHORT : FILE_TOO_LONG, error);
    span wanted[2 * ARRAY_COUNT + 1];
    int count = 0;
    for (int k = 0; k < ARRAY_COUNT; k++) {
        wanted[count++] = converted_gap_before(layout, k);
        wanted[count++] = converted_bytes_needed(part, k);
    }
    wanted[count++] = (span){converted_gap_before(layout, ARRAY_COUNT).begin, layout->file_bytes};
    int failure = image_map(workers, input, wanted, count, image);
    return failure ? source_report(input, failure, 1, error) : PASSEL_OK;
}

static passel_status read_whole(const section_reader *reader, const converted_layout *layout,
                                file_image **image, passel_error *error) {
    source *input = reader->input;
    const span rest = {converted_gap_before(layout, 0).begin, layout->file_bytes};
    const int failure = image_read(input, rest, image);
    char more = 0;
    if (failure == ENOMEM)
        return source_report(input, failure, 1, error);
    if (!failure && source_read(input, &more, 1))
        return sections_refuse(reader, FILE_TOO_LONG, error);
    if (input->failure)
        return source_report(input, input->failure, 1, error);
    return failure ? sections_refuse(reader, FILE_CUT_SHORT, error) : PASSEL_OK;
}

static void find_arrays(const converted_header *header, const converted_part *part,
                        converted_rows *file) {
    const char *bytes = image_bytes(file->image);
    const void *items[ARRAY_COUNT];
    for (int k = 0; k < ARRAY_COUNT; k++)
        items[k] = bytes + part->layout.arrays[k].bytes.begin;
    file->rows =
        (sparse_rows){header->rows, header->features, items[ARRAY_STARTS], items[ARRAY_COLUMNS],
                      header->flags & CONVERTED_HAS_VALUES ? items[ARRAY_VALUES] : NULL};
    if (header->remainders)
        file->rows.remainders = (row_remainders){
            items[ARRAY_REMAINDER_STARTS], items[ARRAY_REMAINDER_COLUMNS], items[ARRAY_REMAINDERS]};
    file->label = header->flags & CONVERTED_HAS_LABELS ? items[ARRAY_LABELS] : NULL;
    file->index = items[ARRAY_INDICES];
    file->keeps_digits = header->flags & CONVERTED_KEEPS_DIGITS;
    file->low = header->flags & CONVERTED_HAS_LOW_PARTS ? items[ARRAY_LOW_PARTS] : NULL;
    file->nonzeros = header->nonzeros;
    file->own = (span){part->items[ARRAY_STARTS].begin, part->items[ARRAY_STARTS].end - 1};
    memcpy(&file->checksum, bytes + part->layout.checksums.end, sizeof file->checksum);
}

passel_status converted_open(const team *workers, source *input, span share, interrupt *watch,
                             converted_rows *file, passel_error *error) {
    *file = (converted_rows){0};
    section_reader reader;
    converted_header header;
    if (sections_open(&reader, &CONVERTED_FORMAT, &header, input, error))
        return error->status;
    if (!is_possible(&header))
        return sections_refuse(&reader, FILE_IMPOSSIBLE, error);
    converted_part part = {converted_lay_out(&header)};
    int failure = choose_part(input, &header, share, &part);
    if (failure)
        return failure == READ_FILE_SHRANK ? sections_refuse(&reader, FILE_CUT_SHORT, error)
                                           : source_report(input, failure, 1, error);
    /* A lease on stdin would outlive this process, in whichever opened the file. */
    if (input->seekable && !input->inherited
            ? map_part(workers, &reader, &part, &file->image, error)
            : read_whole(&reader, &part.layout, &file->image, error))
        return error->status;
    find_arrays(&header, &part, file);
    return converted_check(workers, &reader, file, &part, watch, error);
}
