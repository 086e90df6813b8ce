#include "io/codecs.h"

#include "base/limits.h"
#include "base/numbers.h"

#include <string.h>
#include <zstd_errors.h>

static bool gzip_start(codec_state *state) {
    enum { EXPECT_GZIP_HEADER = 16 };
    state->gzip = (z_stream){0};
    return inflateInit2(&state->gzip, MAX_WBITS + EXPECT_GZIP_HEADER) == Z_OK;
}

static codec_result gzip_step(codec_state *state, codec_window *window) {
    z_stream *stream = &state->gzip;
    stream->next_in = (Bytef *)window->in;
    stream->avail_in = window->in_left;
    stream->next_out = (Bytef *)window->out;
    stream->avail_out = window->out_left;
    int result = inflate(stream, Z_NO_FLUSH);
    window->in_left = stream->avail_in;
    window->out_left = stream->avail_out;
    if (result == Z_OK || result == Z_BUF_ERROR)
        return CODEC_GOING;
    if (result == Z_STREAM_END)
        return CODEC_MEMBER_ENDED;
    return result == Z_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_CORRUPT;
}

static void gzip_stop(codec_state *state) {
    inflateEnd(&state->gzip);
}

static bool bzip2_start(codec_state *state) {
    state->bzip2 = (bz_stream){0};
    return BZ2_bzDecompressInit(&state->bzip2, 0, 0) == BZ_OK;
}

static codec_result bzip2_step(codec_state *state, codec_window *window) {
    bz_stream *stream = &state->bzip2;
    stream->next_in = window->in;
    stream->avail_in = window->in_left;
    stream->next_out = window->out;
    stream->avail_out = window->out_left;
    int result = BZ2_bzDecompress(stream);
    window->in_left = stream->avail_in;
    window->out_left = stream->avail_out;
    if (result == BZ_OK)
        return CODEC_GOING;
    if (result == BZ_STREAM_END)
        return CODEC_MEMBER_ENDED;
    return result == BZ_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_CORRUPT;
}

static void bzip2_stop(codec_state *state) {
    BZ2_bzDecompressEnd(&state->bzip2);
}

static bool xz_start(codec_state *state) {
    state->xz = (lzma_stream)LZMA_STREAM_INIT;
    return lzma_stream_decoder(&state->xz, MEBIBYTES(MAX_WINDOW_MIB + 1),
                               LZMA_TELL_UNSUPPORTED_CHECK) == LZMA_OK;
}

static codec_result xz_step(codec_state *state, codec_window *window) {
    lzma_stream *stream = &state->xz;
    stream->next_in = (const uint8_t *)window->in;
    stream->avail_in = window->in_left;
    stream->next_out = (uint8_t *)window->out;
    stream->avail_out = window->out_left;
    lzma_ret result = lzma_code(stream, LZMA_RUN);
    window->in_left = (unsigned)stream->avail_in;
    window->out_left = (unsigned)stream->avail_out;
    if (result == LZMA_OK || result == LZMA_BUF_ERROR)
        return CODEC_GOING;
    if (result == LZMA_STREAM_END)
        return CODEC_MEMBER_ENDED;
    if (result == LZMA_OPTIONS_ERROR || result == LZMA_UNSUPPORTED_CHECK)
        return CODEC_UNSUPPORTED;
    if (result == LZMA_MEMLIMIT_ERROR)
        return CODEC_WINDOW_TOO_LARGE;
    return result == LZMA_MEM_ERROR ? CODEC_NO_MEMORY : CODEC_CORRUPT;
}

static void xz_stop(codec_state *state) {
    lzma_end(&state->xz);
}

static bool zstd_start(codec_state *state) {
    state->zstd = ZSTD_createDCtx();
    if (!state->zstd)
        return false;
    /* Files from `zstd --long` may need more than the default window. */
    ZSTD_DCtx_setParameter(state->zstd, ZSTD_d_windowLogMax,
                           __builtin_ctzll(MEBIBYTES(MAX_WINDOW_MIB)));
    return true;
}

static codec_result zstd_step(codec_state *state, codec_window *window) {
    ZSTD_inBuffer in = {window->in, window->in_left, 0};
    ZSTD_outBuffer out = {window->out, window->out_left, 0};
    size_t result = ZSTD_decompressStream(state->zstd, &out, &in);
    window->in_left -= (unsigned)in.pos;
    window->out_left -= (unsigned)out.pos;
    if (!ZSTD_isError(result))
        return result ? CODEC_GOING : CODEC_MEMBER_ENDED;
    ZSTD_ErrorCode cause = ZSTD_getErrorCode(result);
    if (cause == ZSTD_error_dictionary_wrong)
        return CODEC_UNSUPPORTED;
    if (cause == ZSTD_error_frameParameter_windowTooLarge)
        return CODEC_WINDOW_TOO_LARGE;
    return cause == ZSTD_error_memory_allocation ? CODEC_NO_MEMORY : CODEC_CORRUPT;
}

static void zstd_stop(codec_state *state) {
    ZSTD_freeDCtx(state->zstd);
}

static const codec GZIP = {"gzip", gzip_start, gzip_step, gzip_stop};
static const codec BZIP2 = {"bzip2", bzip2_start, bzip2_step, bzip2_stop};
static const codec XZ = {"xz", xz_start, xz_step, xz_stop};
static const codec ZSTD = {"zstd", zstd_start, zstd_step, zstd_stop};

const codec *codec_recognise(const char *head, size_t size) {
    static const struct {
        const char *magic;
        const codec *format;
        char free_bits; /* of the first byte */
    } SIGNATURES[] = {
        {"\x1f\x8b", &GZIP},
        {"BZh", &BZIP2},
        {"\3757zXZ", &XZ},
        {"\x28\xb5\x2f\xfd", &ZSTD},
        {"\x50\x2a\x4d\x18", &ZSTD, 0x0f}, /* the 16 skippable frames; pzstd starts with one */
    };
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        const char *magic = SIGNATURES[i].magic;
        size_t length = strlen(magic);
        if (size >= length && (*head & ~SIGNATURES[i].free_bits) == *magic &&
            !memcmp(head + 1, magic + 1, length - 1))
            return SIGNATURES[i].format;
    }
    return NULL;
}
