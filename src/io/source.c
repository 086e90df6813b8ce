#include "io/source.h"

#include "base/error.h"
#include "base/limits.h"
#include "base/numbers.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RAW_BYTES = 128 << 10, PIPE_BYTES = 1 << 20, MAX_STEP_BYTES = 16 << 20 };

static int64_t read_fully(source *input, char *bytes, int64_t size) {
    int64_t done = 0;
    while (done < size && !input->raw_ended) {
        ssize_t got = read(input->descriptor, bytes + done, size - done);
        if (got < 0 && errno == EINTR)
            continue;
        if (got < 0)
            input->failure = errno;
        input->raw_ended = got <= 0;
        done += max_of(got, 0);
    }
    return done;
}

/* Whether there are raw bytes to use. */
static bool refill(source *input) {
    if (input->raw_used == input->raw_size) {
        input->raw_size = read_fully(input, input->raw.data, RAW_BYTES);
        input->raw_used = 0;
    }
    return input->raw_used < input->raw_size;
}

static int64_t read_plain(source *input, char *bytes, int64_t size) {
    int64_t held = min_of(size, input->raw_size - input->raw_used);
    memcpy(bytes, (char *)input->raw.data + input->raw_used, held);
    input->raw_used += held;
    return held + read_fully(input, bytes + held, size - held);
}

/* Zeros may pad a member. False at the end of the file. */
static bool start_member(source *input) {
    while (refill(input) && !((char *)input->raw.data)[input->raw_used])
        input->raw_used++;
    if (!refill(input))
        return false;
    input->in_member = input->format->start(&input->state);
    if (!input->in_member)
        input->failure = ENOMEM;
    return input->in_member;
}

static int64_t decompress_some(source *input, char *bytes, int64_t size) {
    bool starved = !refill(input);
    codec_window window = {.in = (char *)input->raw.data + input->raw_used,
                           .in_left = (unsigned)(input->raw_size - input->raw_used),
                           .out = bytes,
                           .out_left = (unsigned)size};
    codec_result result = input->format->step(&input->state, &window);
    int64_t used = input->raw_size - window.in_left - input->raw_used;
    int64_t made = size - window.out_left;
    input->raw_used += used;
    input->excess += made - used * MAX_EXPANSION;
    if (result == CODEC_MEMBER_ENDED) {
        input->format->stop(&input->state);
        input->in_member = false;
    } else if (result == CODEC_WINDOW_TOO_LARGE) {
        input->failure = READ_WINDOW_TOO_LARGE;
    } else if (result == CODEC_UNSUPPORTED) {
        input->failure = READ_UNSUPPORTED;
    } else if (result != CODEC_GOING) {
        input->failure = result == CODEC_CORRUPT ? READ_CORRUPT : ENOMEM;
    } else if (starved && !made && !input->failure) {
        input->failure = READ_TRUNCATED;
    }
    if (!input->failure && input->excess > MEBIBYTES(FREE_EXPANSION_MIB))
        input->failure = READ_EXPANDS_TOO_FAR;
    return made;
}

static int64_t read_fresh(source *input, char *bytes, int64_t size) {
    if (!input->format)
        return read_plain(input, bytes, size);
    int64_t done = 0;
    while (done < size && !input->failure && (input->in_member || start_member(input)))
        done += decompress_some(input, bytes + done, min_of(size - done, MAX_STEP_BYTES));
    return done;
}

int64_t source_read(source *input, char *bytes, int64_t size) {
    int64_t held = min_of(size, input->peeked_size - input->peeked_used);
    memcpy(bytes, input->peeked + input->peeked_used, held);
    input->peeked_used += held;
    return held + read_fresh(input, bytes + held, size - held);
}

int64_t source_peek(source *input) {
    if (input->peeked_size == 0)
        input->peeked_size = read_fresh(input, input->peeked, sizeof input->peeked);
    return input->peeked_size;
}

int source_read_at(const source *input, char *bytes, int64_t size, int64_t offset) {
    for (int64_t done = 0; done < size;) {
        ssize_t got =
            pread(input->descriptor, bytes + done, size - done, input->start + offset + done);
        if (got == 0)
            return READ_FILE_SHRANK;
        if (got < 0 && errno != EINTR)
            return errno;
        done += max_of(got, 0);
    }
    return 0;
}

static int identify(source *input) {
    struct stat file;
    if (input->descriptor < 0 || fstat(input->descriptor, &file) != 0)
        return errno;
    if (!buffer_reserve(&input->raw, RAW_BYTES))
        return ENOMEM;
    /* The writer can then run ahead while we parse. */
    if (S_ISFIFO(file.st_mode))
        fcntl(input->descriptor, F_SETPIPE_SZ, PIPE_BYTES);
    input->start = lseek(input->descriptor, 0, SEEK_CUR);
    input->size = file.st_size - input->start;
    input->raw_size = read_fully(input, input->raw.data, CODEC_MAGIC_BYTES);
    input->format = codec_recognise(input->raw.data, input->raw_size);
    input->seekable =
        S_ISREG(file.st_mode) && input->start >= 0 && input->size > 0 && !input->format;
    return input->failure;
}

const char *source_name(const char *path) {
    return strcmp(path, "-") ? path : "stdin";
}

passel_status source_open(source *input, const char *path, passel_error *error) {
    *input = (source){.name = source_name(path), .inherited = !strcmp(path, "-")};
    input->descriptor = input->inherited ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                         : open(path, O_RDONLY | O_CLOEXEC);
    int failure = identify(input);
    if (!failure)
        return PASSEL_OK;
    source_close(input);
    return source_report(input, failure, 1, error);
}

passel_status source_report(const source *input, int failure, int64_t line, passel_error *error) {
    switch (failure) {
    case READ_TRUNCATED:
        return FAIL_AT(error, input->name, line, "truncated %s data: the file was cut short",
                       input->format->name);
    case READ_CORRUPT:
        return FAIL_AT(error, input->name, line, "corrupt %s data", input->format->name);
    case READ_UNSUPPORTED:
        return FAIL_AT(error, input->name, line,
                       "the %s data is corrupt, or needs a dictionary or a newer library",
                       input->format->name);
    case READ_LINE_TOO_LONG:
        return FAIL_AT(error, input->name, line, "the line is longer than %d MiB, the limit",
                       MAX_LINE_MIB);
    case READ_TOO_MUCH_FILLER:
        return FAIL_AT(error, input->name, line,
                       "more than %d MiB of blank lines and comments on end, the limit",
                       MAX_FILLER_MIB);
    case READ_EXPANDS_TOO_FAR:
        return FAIL_AT(error, input->name, line,
                       "the %s data expands beyond %d MiB plus %d times its size, the limit; if "
                       "that is meant, decompress it into a pipe",
                       input->format->name, FREE_EXPANSION_MIB, MAX_EXPANSION);
    case READ_WINDOW_TOO_LARGE:
        return FAIL_AT(error, input->name, line,
                       "the %s data needs a window of more than %d MiB, the limit",
                       input->format->name, MAX_WINDOW_MIB);
    case ENOMEM:
        return FAIL(error, PASSEL_NO_MEMORY, "out of memory while reading %s", input->name);
    default:
        return FAIL(error, PASSEL_IO_FAILED, "cannot read %s: %s", input->name,
                    failure == READ_FILE_SHRANK ? "it shrank meanwhile" : strerror(failure));
    }
}

void source_close(source *input) {
    if (input->in_member)
        input->format->stop(&input->state);
    if (input->descriptor >= 0)
        close(input->descriptor);
    buffer_release(&input->raw);
}
