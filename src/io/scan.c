#include "io/scan.h"

#include "base/arena.h"
#include "io/parse.h"

#include <errno.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <string.h>
#include <sys/stat.h>

enum {
    SLOTS_PER_WORKER = 2,
    SPARE_SLOTS = 12, /* keep the chunks of a few workers small enough for their caches */
    WAVE_BYTES_PER_WORKER = 2 << 20,
    SMALL_WAVE_BYTES = 8 << 20,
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
    scan_slot *slots;
    int slot_count, active_workers;
    int64_t wave;         /* from 1 */
    span share;           /* this rank's bytes of a seekable text */
    span range;           /* the wave's bytes in the whole text */
    text_block blocks[2]; /* of a stream: this wave's and the next */
    int64_t lines, rows;
    bool labelled;
    const row_batch *refused;
} scanner;

/* Long waves spare many workers their barriers, but must stay small beside the rows. */
static int64_t wave_bytes(const scanner *scan) {
    if (scan->consumer->wave_bytes)
        return scan->consumer->wave_bytes;
    int64_t ample = min_of((int64_t)scan->active_workers * WAVE_BYTES_PER_WORKER, MAX_WAVE_BYTES);
    int64_t known_text = scan->input->seekable ? span_size(scan->share) : scan->range.end;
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
    if (scan->input->seekable)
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
    if (worker == 0 && !scan->input->seekable)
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
    if (!scan->rows && batch->row_count && scan->consumer->labels_optional)
        scan->labelled = ((const batch_row *)batch->rows.data)->line == batch->first_labelled_line;
    if (scan->labelled && batch->first_unlabelled_line)
        return refuse(scan, batch->first_unlabelled_line,
                      "missing label: the row starts with a feature", error);
    if (!scan->labelled && batch->first_labelled_line)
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
        scan->rows += batch->row_count;
    }
    return PASSEL_OK;
}

/* The last wave has no text. It stores the batches of the one before. */
static passel_status run_waves(void *context, passel_error *error) {
    scanner *scan = context;
    rank_set *ranks = scan->consumer->ranks;
    if (scan->input->seekable)
        scan->share = span_part((span){0, scan->input->size}, ranks_own(ranks), ranks_count(ranks));
    else
        read_ahead(scan);
    scan->range.end = scan->share.begin;
    do {
        scan->wave++;
        int64_t size = scan->input->seekable
                           ? min_of(wave_bytes(scan), scan->share.end - scan->range.end)
                           : block_of(scan, scan->wave)->size;
        scan->range = (span){scan->range.end, scan->range.end + size};
        team_run(scan->workers, run_wave, scan);
        passel_status status = accept_wave(scan, error);
        if (status)
            return status;
    } while (scan->range.begin < scan->range.end);
    return PASSEL_OK;
}

/* Only now is it known on which line a rank started, so a fault is worded again. */
static passel_status join_shares(scanner *scan, passel_status status, passel_error *error) {
    rank_set *ranks = scan->consumer->ranks;
    span lines = ranks_stretch(ranks, scan->lines);
    scan->lines = lines.end;
    if (ranks && scan->refused)
        check_batch(scan, scan->refused, error);
    if (ranks_share_failure(ranks, status, error))
        return error->status;
    scan->lines = (int64_t)ranks_most(ranks, (double)lines.end);
    if (ranks_any(ranks, scan->rows > 0) || scan->consumer->rows_optional)
        return PASSEL_OK;
    return FAIL_AT(error, scan->input->name, max_of(scan->lines, 1), "no rows: %s",
                   scan->lines ? "the file has only blank lines and comments"
                               : "the file is empty");
}

static passel_status refuse_to_divide(const char *path, const char *why, passel_error *error) {
    return FAIL(error, PASSEL_BAD_USAGE,
                "%s %s, so ranks cannot each read a range of it; give them one plain file, or "
                "several files of any kind with --list",
                source_name(path), why);
}

/* Opening a pipe would wait for its writer, and reading it would take its bytes. */
static passel_status open_divisible(source *input, const char *path, passel_error *error) {
    struct stat file;
    if (!strcmp(path, "-") ||
        (stat(path, &file) == 0 && !S_ISREG(file.st_mode) && !S_ISDIR(file.st_mode)))
        return refuse_to_divide(path, "is a stream", error);
    if (source_open(input, path, error))
        return error->status;
    if (!input->format)
        return PASSEL_OK;
    source_close(input);
    return refuse_to_divide(path, "is compressed", error);
}

static passel_status open_together(source *input, const char *path, rank_set *ranks,
                                   passel_error *error) {
    if (!ranks)
        return source_open(input, path, error);
    passel_status own = open_divisible(input, path, error);
    passel_status status = ranks_share_failure(ranks, own, error);
    if (own)
        return status ? status : own;
    if (!status && ranks_differ(ranks, (uint64_t)input->size))
        status = refuse_to_divide(path, "has not the same size on every host", error);
    if (status)
        source_close(input);
    return status;
}

passel_status scan_source(const team *workers, source *input, const row_consumer *consumer,
                          passel_error *error) {
    scanner scan = {.workers = workers, .input = input, .consumer = consumer, .labelled = true};
    scan.active_workers = (int)min_of(workers->worker_count, SCAN_MAX_SLOTS);
    scan.slot_count =
        (int)min_of(scan.active_workers * SLOTS_PER_WORKER + SPARE_SLOTS, SCAN_MAX_SLOTS);
    arena memory = {0};
    scan.slots = ARENA_ARRAY(&memory, scan_slot, scan.slot_count);
    passel_status status =
        scan.slots ? team_keep(workers, run_waves, &scan, error) : FAIL_NO_MEMORY(error);
    status = join_shares(&scan, status, error);
    for (int slot = 0; scan.slots && slot < scan.slot_count; slot++) {
        buffer_release(&scan.slots[slot].batch.rows);
        buffer_release(&scan.slots[slot].batch.entries);
        buffer_release(&scan.slots[slot].text);
    }
    buffer_release(&scan.blocks[0].memory);
    buffer_release(&scan.blocks[1].memory);
    arena_release(&memory);
    return status;
}

passel_status scan_file(const team *workers, const char *path, const row_consumer *consumer,
                        passel_error *error) {
    source input;
    passel_status status = open_together(&input, path, consumer->ranks, error);
    if (status)
        return status;
    status = scan_source(workers, &input, consumer, error);
    source_close(&input);
    return status;
}
