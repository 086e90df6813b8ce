#include "io/scan.h"

#include "base/arena.h"
#include "io/parse.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>

enum {
    SLOTS_PER_WORKER = 2,
    SPARE_SLOTS = 12, /* keep the chunks of a few workers small enough for their caches */
    WAVE_BYTES_PER_WORKER = 3 << 19,
    SMALL_WAVE_BYTES = 6 << 20,
    MOST_KEPT_ENTRIES = 1 << 19,
    MAX_WAVE_BYTES = 256 << 20,
    CORRUPTION_SEARCH_BYTES = 64 << 20,
};

typedef struct {
    alignas(64) _Atomic int64_t claimed_in_wave;
    alignas(64) row_batch batch;
    buffer text; /* of the worker whose first slot this is */
} scan_slot;

typedef struct {
    const team *workers;
    const row_consumer *consumer;
    source *input;
    converted_rows *converted; /* NULL for text */
    bool in_place;             /* its entries need no unpacking */
    bool ranged;               /* any worker can read any part */
    scan_slot *slots;
    int slot_count, active_workers;
    int64_t wave;         /* from 1 */
    span share;           /* the bytes to scan, if `ranged` */
    span range;           /* the wave's bytes in the whole text */
    text_block blocks[2]; /* of a stream: this wave's and the next */
    int64_t lines;
    scan_totals *totals;
    const row_batch *refused;
} scanner;

/* Long waves spare many workers their barriers, but must stay small beside the rows. */
static int64_t wave_bytes(const scanner *scan) {
    if (scan->consumer->wave_bytes)
        return scan->consumer->wave_bytes;
    int64_t ample = min_of((int64_t)scan->active_workers * WAVE_BYTES_PER_WORKER, MAX_WAVE_BYTES);
    int64_t known_text = scan->ranged ? span_size(scan->share) : scan->range.end;
    return min_of(ample, max_of(SMALL_WAVE_BYTES, known_text / 64));
}

static text_block *block_of(scanner *scan, int64_t wave) {
    return &scan->blocks[wave % 2];
}

static void read_ahead(scanner *scan) {
    text_block *current = block_of(scan, scan->wave), *next = block_of(scan, scan->wave + 1);
    if (current->last)
        *next = (text_block){.memory = next->memory, .last = true};
    else
        lines_read_block(scan->input, current, wave_bytes(scan), next);
}

static text_chunk chunk_of(scanner *scan, int slot, buffer *text) {
    if (scan->ranged)
        return lines_read_at(scan->input, span_part(scan->range, slot, scan->slot_count), text);
    const text_block *block = block_of(scan, scan->wave);
    text_chunk chunk =
        lines_of_block(block, span_part((span){0, block->size}, slot, scan->slot_count));
    if (slot == scan->slot_count - 1)
        chunk.failure = block->failure;
    return chunk;
}

static void serve_slot(scanner *scan, int slot, buffer *text) {
    const row_consumer *consumer = scan->consumer;
    row_batch *batch = &scan->slots[slot].batch;
    if (consumer->store && batch->row_count)
        consumer->store(consumer->context, slot, batch);
    /* Otherwise every slot would come to hold room for the longest line. */
    if (batch->entry_count > MOST_KEPT_ENTRIES)
        buffer_release(&batch->entries);
    if (scan->converted)
        converted_unpack(scan->converted, span_part(scan->range, slot, scan->slot_count),
                         !scan->in_place, batch);
    else
        parse_chunk(chunk_of(scan, slot, text), batch);
    if (consumer->digest && batch->row_count && !consumer->digest(consumer->context, slot, batch))
        batch->failure = ENOMEM;
}

static bool claim(scan_slot *slot, int64_t wave) {
    return atomic_load_explicit(&slot->claimed_in_wave, memory_order_relaxed) != wave &&
           atomic_exchange(&slot->claimed_in_wave, wave) != wave;
}

/* A worker starts on its own slots, whose memory is near, and then helps with the others. */
static void run_wave(void *context, int worker) {
    scanner *scan = context;
    if (worker >= scan->active_workers)
        return;
    if (worker == 0 && !scan->ranged)
        read_ahead(scan);
    int first = worker * scan->slot_count / scan->active_workers;
    for (int i = 0; i < scan->slot_count; i++) {
        int slot = (first + i) % scan->slot_count;
        if (claim(&scan->slots[slot], scan->wave))
            serve_slot(scan, slot, &scan->slots[first].text);
    }
}

/* Damage to compressed data shows as bad text some time before a checksum gives it away. */
static bool corruption_follows(scanner *scan) {
    buffer *scratch = &scan->blocks[0].memory;
    if (!scan->input->format || !buffer_reserve(scratch, SMALL_WAVE_BYTES))
        return false;
    for (int64_t done = 0; done < CORRUPTION_SEARCH_BYTES; done += SMALL_WAVE_BYTES)
        if (source_read(scan->input, scratch->data, SMALL_WAVE_BYTES) < SMALL_WAVE_BYTES)
            break;
    return scan->input->failure == READ_CORRUPT;
}

static passel_status refuse(scanner *scan, int64_t line, const char *cause, passel_error *error) {
    if (corruption_follows(scan))
        return FAIL_AT(error, scan->input->name, scan->lines + line,
                       "%s; the %s data is corrupt, which may be why", cause,
                       scan->input->format->name);
    return FAIL_AT(error, scan->input->name, scan->lines + line, "%s", cause);
}

static passel_status check_batch(scanner *scan, const row_batch *batch, passel_error *error) {
    scan_totals *totals = scan->totals;
    if (!totals->rows && batch->row_count && scan->consumer->labels_optional)
        totals->unlabelled =
            ((const batch_row *)batch->rows.data)->line != batch->first_labelled_line;
    if (!totals->unlabelled && batch->first_unlabelled_line)
        return refuse(scan, batch->first_unlabelled_line,
                      scan->converted ? "missing label: these rows were converted without labels"
                                      : "missing label: the row starts with a feature",
                      error);
    if (totals->unlabelled && batch->first_labelled_line)
        return refuse(scan, batch->first_labelled_line,
                      "this row has a label, but the rows before it have none", error);
    if (*batch->cause)
        return refuse(scan, batch->line_count + 1, batch->cause, error);
    if (batch->failure)
        return source_report(scan->input, batch->failure, scan->lines + batch->line_count + 1,
                             error);
    return PASSEL_OK;
}

static passel_status accept_wave(scanner *scan, passel_error *error) {
    const row_consumer *consumer = scan->consumer;
    for (int slot = 0; slot < scan->slot_count; slot++) {
        const row_batch *batch = &scan->slots[slot].batch;
        passel_status status = check_batch(scan, batch, error);
        scan->refused = status ? batch : NULL;
        if (!status && batch->row_count)
            status = consumer->accept(consumer->context, slot, batch, scan->lines, error);
        if (status)
            return status;
        scan->lines += batch->line_count;
        scan->totals->rows += batch->row_count;
    }
    return PASSEL_OK;
}

/* The last wave has no text. It stores the batches of the one before. */
static passel_status run_waves(void *context, passel_error *error) {
    scanner *scan = context;
    if (!scan->ranged)
        read_ahead(scan);
    scan->range.end = scan->share.begin;
    do {
        scan->wave++;
        int64_t size = scan->ranged ? min_of(wave_bytes(scan), scan->share.end - scan->range.end)
                                    : block_of(scan, scan->wave)->size;
        scan->range = (span){scan->range.end, scan->range.end + size};
        team_run(scan->workers, run_wave, scan);
        passel_status status = accept_wave(scan, error);
        if (status)
            return status;
    } while (scan->range.begin < scan->range.end);
    return PASSEL_OK;
}

/* Only a fault makes it worth counting the lines that other ranks read. */
static int64_t lines_before_share(scanner *scan) {
    if (scan->converted)
        return scan->converted->own.begin;
    int64_t lines = 0;
    for (span range = {0}; range.end < scan->share.begin;) {
        range = (span){range.end, min_of(range.end + SMALL_WAVE_BYTES, scan->share.begin)};
        const text_chunk text = lines_read_at(scan->input, range, &scan->blocks[0].memory);
        for (const char *at = text.begin; at != text.end; at = (char *)rawmemchr(at, '\n') + 1)
            lines++;
    }
    return lines;
}

static passel_status scan_batches(scanner *scan, passel_error *error) {
    const row_consumer *consumer = scan->consumer;
    scan->in_place = consumer->begin_file &&
                     consumer->begin_file(consumer->context, scan->input->name, scan->converted);
    scan->active_workers = (int)min_of(scan->workers->worker_count, SCAN_MAX_SLOTS);
    scan->slot_count =
        (int)min_of(scan->active_workers * SLOTS_PER_WORKER + SPARE_SLOTS, SCAN_MAX_SLOTS);
    arena memory = {0};
    scan->slots = ARENA_ARRAY(&memory, scan_slot, scan->slot_count);
    passel_status status =
        scan->slots ? team_keep(scan->workers, run_waves, scan, error) : FAIL_NO_MEMORY(error);
    scan->totals->lines += scan->lines;
    const int64_t skipped = scan->refused ? lines_before_share(scan) : 0;
    scan->lines += skipped;
    if (skipped)
        check_batch(scan, scan->refused, error);
    for (int slot = 0; scan->slots && slot < scan->slot_count; slot++) {
        buffer_release(&scan->slots[slot].batch.rows);
        buffer_release(&scan->slots[slot].batch.entries);
        buffer_release(&scan->slots[slot].text);
    }
    buffer_release(&scan->blocks[0].memory);
    buffer_release(&scan->blocks[1].memory);
    arena_release(&memory);
    return status;
}

static passel_status scan_converted(void *context, passel_error *error) {
    scanner *scan = context;
    const row_consumer *consumer = scan->consumer;
    converted_rows *file = scan->converted;
    if (converted_open(scan->workers, scan->input, scan->share, consumer->watch, file, error))
        return error->status;
    scan->totals->checksum = file->checksum;
    if (consumer->adopt && file->label) {
        scan->totals->rows += span_size(file->own);
        return consumer->adopt(consumer->context, file, error);
    }
    scan->share = (span){0, converted_length(file)};
    if (scan_batches(scan, error))
        return error->status;
    return image_status(file->image, scan->input->name, error);
}

passel_status scan_source(const team *workers, source *input, span share,
                          const row_consumer *consumer, scan_totals *totals, passel_error *error) {
    scanner scan = {.workers = workers, .input = input, .consumer = consumer, .totals = totals};
    if (!converted_is_next(input)) {
        /* Reading by ranges would not meet this failure again. */
        if (input->seekable && input->failure)
            return source_report(input, input->failure, 1, error);
        scan.ranged = input->seekable;
        scan.share = scan.ranged ? (span){share.begin, min_of(share.end, input->size)} : (span){0};
        return scan_batches(&scan, error);
    }
    converted_rows file = {0};
    scan.converted = &file;
    scan.ranged = true;
    scan.share = share;
    passel_status status = team_keep(workers, scan_converted, &scan, error);
    image_close(file.image);
    return status;
}
