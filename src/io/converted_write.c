#include "io/converted_format.h"
#include "io/data.h"
#include "numa/machine.h"

typedef struct {
    converted_layout layout;
    const void *items[ARRAY_COUNT];
    uint64_t *checksums;
    int worker_count;
} contents;

static void sum_blocks(void *context, int worker) {
    const contents *job = context;
    for (int k = 0; k < ARRAY_COUNT; k++) {
        const array_layout *array = &job->layout.arrays[k];
        const span own = span_part(array->blocks, worker, job->worker_count);
        for (int64_t block = own.begin; block < own.end; block++)
            job->checksums[block] = converted_checksum(array, job->items[k], block);
    }
}

static passel_status write_file(converted_header *header, const contents *job, const char *path,
                                passel_error *error) {
    static const char ZEROS[BUFFER_SLACK + ARRAY_ALIGNMENT];
    section_writer writer;
    if (sections_create(&writer, &CONVERTED_FORMAT, header, path, error))
        return error->status;
    for (int k = 0; k <= ARRAY_COUNT; k++) {
        sections_put_unchecked(&writer, ZEROS, span_size(converted_gap_before(&job->layout, k)));
        if (k < ARRAY_COUNT)
            sections_put_unchecked(&writer, job->items[k], span_size(job->layout.arrays[k].bytes));
    }
    sections_put(&writer, job->checksums, span_size(job->layout.checksums));
    return sections_commit(&writer, PASSEL_OK, error);
}

/* Equal rows give equal files, however the reader came by them. */
static uint32_t flags_of(const passel_data *data) {
    const bool has_values = data->rows.value, keeps_digits = has_values && data->keeps_digits;
    const int64_t count = keeps_digits && data->low ? rows_nonzeros(&data->rows) : 0;
    bool has_low_parts = false;
    for (int64_t k = 0; k < count && !has_low_parts; k++)
        has_low_parts = data->low[k];
    return (data->label ? CONVERTED_HAS_LABELS : 0) | has_values * CONVERTED_HAS_VALUES |
           keeps_digits * CONVERTED_KEEPS_DIGITS | has_low_parts * CONVERTED_HAS_LOW_PARTS;
}

passel_status passel_data_save(const passel_machine *machine, const passel_data *data,
                               const char *path, passel_error *error) {
    if (machine->ranks)
        return FAIL(error, PASSEL_BAD_USAGE, "one process converts data, not several ranks");
    const sparse_rows *rows = &data->rows;
    converted_header header = {.flags = flags_of(data),
                               .rows = rows->count,
                               .features = rows->column_count,
                               .nonzeros = rows_nonzeros(rows),
                               .remainders = rows_remainder_count(rows)};
    contents job = {converted_lay_out(&header),
                    {data->features->index, rows->start, data->label, rows->column,
                     rows->remainders.start, rows->remainders.column, rows->value,
                     rows->remainders.value, data->low}};
    team workers;
    if (team_start(&workers, machine, error))
        return error->status;
    arena memory = {0};
    job.checksums = arena_take(&memory, span_size(job.layout.checksums), 1);
    job.worker_count = workers.worker_count;
    if (job.checksums)
        team_run(&workers, sum_blocks, &job);
    team_stop(&workers);
    passel_status status =
        job.checksums ? write_file(&header, &job, path, error) : FAIL_NO_MEMORY(error);
    arena_release(&memory);
    return status;
}
