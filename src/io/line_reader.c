#include "io/line_reader.h"

enum { BLOCK_BYTES = 256 << 10 };

static void next_block(line_reader *reader) {
    text_block previous = reader->block;
    reader->block = reader->spare;
    lines_read_block(reader->input, &previous, BLOCK_BYTES, &reader->block);
    reader->spare = previous;
    reader->at = reader->end = reader->block.memory.data;
    if (reader->block.size == 0)
        return;
    reader->end += reader->block.size;
    if (reader->line == 0 && token_starts_with((token){reader->at, reader->end}, BYTE_ORDER_MARK))
        reader->at += strlen(BYTE_ORDER_MARK);
}

static passel_status check_text(const line_reader *reader, passel_error *error) {
    token line = {reader->at, rawmemchr(reader->at, '\n')};
    if (token_find(line, 0))
        return FAIL_ON_LINE(error, reader, "%s", "binary data or UTF-16, not UTF-8 text");
    const char *carriage_return = token_find(line, '\r');
    if (carriage_return && carriage_return + strspn(carriage_return, "\r") != line.end)
        return FAIL_ON_LINE(error, reader, "%s",
                            "a carriage return alone; lines must end with LF or CRLF");
    return PASSEL_OK;
}

passel_status line_reader_next(line_reader *reader, bool *found, passel_error *error) {
    for (*found = false; !*found; *found = !ends_row(*skip_blanks(reader->at))) {
        if (reader->at != reader->end)
            reader->at = (const char *)rawmemchr(reader->at, '\n') + 1;
        while (reader->at == reader->end && !reader->block.last)
            next_block(reader);
        if (reader->at == reader->end)
            return reader->block.failure ? source_report(reader->input, reader->block.failure,
                                                         reader->line + 1, error)
                                         : PASSEL_OK;
        reader->line++;
        passel_status status = check_text(reader, error);
        if (status)
            return status;
    }
    return PASSEL_OK;
}

token line_reader_word(line_reader *reader) {
    token word = token_at(skip_blanks(reader->at));
    reader->at = word.end;
    return word;
}

void line_reader_release(line_reader *reader) {
    buffer_release(&reader->block.memory);
    buffer_release(&reader->spare.memory);
}
