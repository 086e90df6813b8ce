/* The decompression libraries behind one interface. */
#ifndef PASSEL_IO_CODECS_H
#define PASSEL_IO_CODECS_H

#include <bzlib.h>
#include <lzma.h>
#include <stdbool.h>
#include <zlib.h>
#include <zstd.h>

enum { CODEC_MAGIC_BYTES = 6 };

typedef enum {
    CODEC_GOING,
    CODEC_MEMBER_ENDED,
    CODEC_CORRUPT,
    CODEC_NO_MEMORY,
    CODEC_WINDOW_TOO_LARGE,
    CODEC_UNSUPPORTED,
} codec_result;

typedef union {
    z_stream gzip;
    bz_stream bzip2;
    lzma_stream xz;
    ZSTD_DCtx *zstd;
} codec_state;

/* A step lowers the counts by what it used. */
typedef struct {
    char *in, *out;
    unsigned in_left, out_left;
} codec_window;

/* `start` and `stop` bracket each member. */
typedef struct {
    const char *name;
    bool (*start)(codec_state *state);
    codec_result (*step)(codec_state *state, codec_window *window);
    void (*stop)(codec_state *state);
} codec;

/* The codec of a file that starts with these bytes, or NULL. */
const codec *codec_recognise(const char *head, size_t size);

#endif
