/* The bytes of an input file, decompressed. */
#ifndef PASSEL_IO_SOURCE_H
#define PASSEL_IO_SOURCE_H

#include "base/error.h"
#include "io/buffer.h"
#include "io/codecs.h"
#include "passel.h"

/* Refuses data, as "name:line: cause". */
#define FAIL_AT(error, name, line, format, ...)                                                    \
    FAIL(error, PASSEL_BAD_DATA, "%s:%lld: " format, name, (long long)(line), __VA_ARGS__)

/* Why reading stopped early. Positive values are errno's. */
enum {
    READ_TRUNCATED = -1,
    READ_CORRUPT = -2,
    READ_FILE_SHRANK = -3,
    READ_LINE_TOO_LONG = -4,
    READ_TOO_MUCH_FILLER = -5,
    READ_EXPANDS_TOO_FAR = -6,
    READ_WINDOW_TOO_LARGE = -7,
    READ_UNSUPPORTED = -8,
};

typedef struct {
    const char *name; /* for messages */
    int descriptor;
    bool inherited;      /* stdin, which other processes may have open too */
    bool seekable;       /* a plain regular file, which any thread can read anywhere */
    int64_t start, size; /* of a seekable source's text */
    const codec *format; /* NULL for plain text */
    codec_state state;
    bool in_member;
    int64_t excess; /* the bytes decompressed, less MAX_EXPANSION for each that they came from */
    buffer raw;     /* read from the descriptor, and used up to `raw_used` */
    int64_t raw_used, raw_size;
    bool raw_ended;
    char peeked[16];
    int64_t peeked_used, peeked_size;
    int failure; /* what cut source_read short, or 0 */
} source;

/* What messages call the input at `path`. */
const char *source_name(const char *path);
/* After success, call source_close. */
passel_status source_open(source *input, const char *path, passel_error *error);
/* The next bytes. Fewer than `size` means the end, or `failure`. */
int64_t source_read(source *input, char *bytes, int64_t size);
/* Before any read: puts the first bytes in `peeked` and returns their count. They stay unread. */
int64_t source_peek(source *input);
/* Exactly these bytes of a seekable source. Returns 0 or a failure. */
int source_read_at(const source *input, char *bytes, int64_t size, int64_t offset);
/* Words a failure met at `line`. */
passel_status source_report(const source *input, int failure, int64_t line, passel_error *error);
void source_close(source *input);

#endif
