/* Counter-based random numbers: a stream depends on its seed and name, never on thread timing. */
#ifndef PASSEL_BASE_RANDOM_H
#define PASSEL_BASE_RANDOM_H

#include <stdint.h>

typedef struct {
    uint64_t seed, name, counter;
    uint64_t batch[4];
    int left;
} random_stream;

static inline random_stream random_open(uint64_t seed, uint64_t name) {
    return (random_stream){.seed = seed, .name = name};
}

uint64_t random_bits(random_stream *stream);
/* Uniform on [0, 1). */
double random_unit(random_stream *stream);
/* Uniform on 0 .. bound - 1. */
int64_t random_below(random_stream *stream, int64_t bound);
void random_shuffle(random_stream *stream, int64_t *items, int64_t count);
/* Where `position` goes in the permutation of 0 .. count - 1 that a random `key` picks. It needs no
 * table, so workers can shuffle together without a serial step. */
int64_t random_permuted(uint64_t key, int64_t position, int64_t count);

/* The ordinal's multiple of the golden ratio, scaled to 0 .. bound - 1. For samples that need no
 * seed: these spread evenly, and match no period of the data. */
static inline int64_t random_spread(int64_t ordinal, int64_t bound) {
    uint64_t place = (uint64_t)ordinal * 0x9E3779B97F4A7C15U;
    return (int64_t)(((unsigned __int128)place * (uint64_t)bound) >> 64);
}

#endif
