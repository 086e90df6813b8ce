#include "base/random.h"

#include <Random123/philox.h>
#include <string.h>

uint64_t random_bits(random_stream *stream) {
    if (stream->left == 0) {
        philox4x64_ctr_t counter = {{stream->counter++}};
        philox4x64_key_t key = {{stream->seed, stream->name}};
        philox4x64_ctr_t drawn = philox4x64(counter, key);
        memcpy(stream->batch, drawn.v, sizeof stream->batch);
        stream->left = 4;
    }
    return stream->batch[--stream->left];
}

double random_unit(random_stream *stream) {
    return (double)(random_bits(stream) >> 11) * 0x1p-53;
}

int64_t random_below(random_stream *stream, int64_t bound) {
    return (int64_t)(((unsigned __int128)random_bits(stream) * (uint64_t)bound) >> 64);
}

void random_shuffle(random_stream *stream, int64_t *items, int64_t count) {
    for (int64_t last = count - 1; last > 0; last--) {
        int64_t other = random_below(stream, last + 1);
        int64_t item = items[last];
        items[last] = items[other];
        items[other] = item;
    }
}

int64_t random_permuted(uint64_t key, int64_t position, int64_t count) {
    /* A Feistel network permutes the next power of four; walking its cycle gets back in range. */
    int half = (65 - __builtin_clzll((uint64_t)count)) / 2;
    uint64_t mask = (UINT64_C(1) << half) - 1, at = (uint64_t)position;
    do {
        uint64_t high = at >> half, low = at & mask;
        for (uint64_t round = 0; round < 4; round++) {
            uint64_t mixed = (low + (round << 32) + key) * 0x9E3779B97F4A7C15U;
            mixed = ((mixed ^ (mixed >> 32)) * 0xD6E8FEB86659FD93U) >> 32;
            uint64_t next = high ^ (mixed & mask);
            high = low;
            low = next;
        }
        at = high << half | low;
    } while (at >= (uint64_t)count);
    return (int64_t)at;
}
