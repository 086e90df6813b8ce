#include "io/lines.h"

#include "base/limits.h"
#include "io/tokens.h"

#include <errno.h>
#include <string.h>

enum { MAX_LINE_BYTES = MEBIBYTES(MAX_LINE_MIB), FIRST_OVERHANG = 4 << 10, MAX_OVERHANG = 1 << 20 };

/* Where the line that covers `from` ends, or NULL. A NUL ends it too: the parser refuses the line
 * whatever follows, so a binary file is not read to its end in search of a newline. */
static char *line_end(char *from, int64_t size) {
    char *newline = memchr(from, '\n', size);
    if (newline)
        return newline;
    return memchr(from, 0, size) ? from + size : NULL;
}

static int read_more(const source *input, span *held, int64_t size, buffer *memory) {
    int64_t used = held->end - held->begin;
    size = min_of(size, input->size - held->end);
    if (!buffer_reserve(memory, used + size + 1))
        return ENOMEM;
    held->end += size;
    return source_read_at(input, (char *)memory->data + used, size, held->end - size);
}

/* Reads on to the end of the line that `held` ends in, and sets `size` to the bytes up to there. */
static int finish_line(const source *input, span held, buffer *memory, int64_t *size) {
    const int64_t start = held.end - held.begin - 1;
    for (int64_t searched = start;;) {
        char *text = memory->data;
        int64_t used = held.end - held.begin;
        char *end = line_end(text + searched, used - searched);
        if (end || held.end == input->size) {
            *size = (end ? end - text : used) + 1;
            text[*size - 1] = '\n';
            return 0;
        }
        if (used - start > MAX_LINE_BYTES)
            return READ_LINE_TOO_LONG;
        searched = used;
        int failure =
            read_more(input, &held, min_of(FIRST_OVERHANG + used - start, MAX_OVERHANG), memory);
        if (failure)
            return failure;
    }
}

text_chunk lines_read_at(const source *input, span range, buffer *memory) {
    /* The byte before the range tells whether a line starts at its first. */
    span held = {max_of(range.begin - 1, 0), max_of(range.begin - 1, 0)};
    int64_t size = range.end - held.begin, skipped = 0;
    if (range.begin == range.end)
        return (text_chunk){0};
    int failure = read_more(input, &held, size, memory);
    if (failure)
        return (text_chunk){.failure = failure};
    if (range.begin > 0) {
        const char *newline = memchr(memory->data, '\n', size - 1);
        if (!newline)
            return (text_chunk){0};
        skipped = newline + 1 - (char *)memory->data;
    }
    failure = finish_line(input, held, memory, &size);
    const char *text = memory->data;
    if (failure) {
        const char *newline = memrchr(text, '\n', size);
        size = newline ? newline + 1 - text : 0;
    }
    return (text_chunk){text + skipped, text + size, failure};
}

/* Appends to the block's tail, and moves the lines that this finishes out of the tail. */
static void extend_block(source *input, int64_t size, text_block *block) {
    char *fresh = (char *)block->memory.data + block->tail_size;
    int64_t got = source_read(input, fresh, size);
    const char *newline = memrchr(fresh, '\n', got);
    block->last = got < size || (!newline && line_end(fresh, got));
    block->failure = block->last ? input->failure : 0;
    block->tail_size += got;
    if (block->last && !block->failure && block->tail_size && newline != fresh + got - 1) {
        fresh[got] = '\n';
        newline = fresh + got;
        block->tail_size++;
    }
    block->size = newline ? newline + 1 - (char *)block->memory.data : 0;
    block->tail_size -= block->size;
}

static bool has_only_filler(const text_block *block) {
    const char *at = block->memory.data, *end = at + block->size;
    while (at < end) {
        if (*at == '#')
            at = rawmemchr(at, '\n');
        else if (*at == '\n' || *at == '\r' || is_blank(*at))
            at++;
        else if (token_starts_with((token){at, end}, BYTE_ORDER_MARK))
            at += strlen(BYTE_ORDER_MARK);
        else
            return false;
    }
    return true;
}

/* Filler takes no memory, so nothing else would end a stream of it. */
static void limit_filler(const text_block *previous, text_block *block) {
    block->filler = has_only_filler(block) ? previous->filler + block->size : 0;
    if (block->filler > MEBIBYTES(MAX_FILLER_MIB) && !block->failure) {
        block->failure = READ_TOO_MUCH_FILLER;
        block->last = true;
    }
}

void lines_read_block(source *input, const text_block *previous, int64_t size, text_block *block) {
    *block = (text_block){.memory = block->memory};
    for (int64_t carried = previous->tail_size; !block->size && !block->last; carried = 0) {
        block->tail_size += carried;
        bool too_long = block->tail_size > MAX_LINE_BYTES;
        if (too_long || !buffer_reserve(&block->memory, block->tail_size + size + 1)) {
            block->failure = too_long ? READ_LINE_TOO_LONG : ENOMEM;
            block->last = true;
            return;
        }
        if (carried)
            memcpy(block->memory.data, (char *)previous->memory.data + previous->size, carried);
        extend_block(input, size, block);
    }
    limit_filler(previous, block);
}

text_chunk lines_of_block(const text_block *block, span range) {
    if (range.begin == range.end)
        return (text_chunk){0};
    const char *text = block->memory.data, *begin = text;
    if (range.begin > 0) {
        begin = memchr(text + range.begin - 1, '\n', range.end - range.begin);
        if (!begin)
            return (text_chunk){0};
        begin++;
    }
    return (text_chunk){begin, (char *)rawmemchr(text + range.end - 1, '\n') + 1};
}
