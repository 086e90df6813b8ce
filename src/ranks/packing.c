/* A sparse packet is the nonzeros, then their positions or the bitmap, then a byte for which. */
#include "ranks/packing.h"

#include "solvers/compensated.h"

#include <string.h>

enum { FORM_POSITIONS, FORM_BITMAP, WORD_BITS = 32 };

/* Calls `body` with the kind as a constant, so that each kind gets a loop of its own. */
#define FOR_KIND(kind, body, ...)                                                                  \
    ((kind) == NUMBER_FLOAT    ? body(NUMBER_FLOAT, __VA_ARGS__)                                   \
     : (kind) == NUMBER_DOUBLE ? body(NUMBER_DOUBLE, __VA_ARGS__)                                  \
                               : body(NUMBER_COMPENSATED, __VA_ARGS__))
#define SPECIALISED static inline __attribute__((always_inline))

SPECIALISED bool is_nonzero(number_kind kind, const char *number) {
    uint32_t words[NUMBER_COMPENSATED / 4], any = 0;
    memcpy(words, number, kind);
    for (unsigned k = 0; k < kind / 4; k++)
        any |= words[k];
    return any != 0;
}

SPECIALISED void add_number(number_kind kind, void *sum, const void *term) {
    if (kind == NUMBER_FLOAT)
        *(float *)sum += *(const float *)term;
    else if (kind == NUMBER_DOUBLE)
        *(double *)sum += *(const double *)term;
    else
        *(compensated *)sum = compensated_add(*(compensated *)sum, *(const compensated *)term);
}

SPECIALISED int64_t count_nonzeros(number_kind kind, const char *values, int64_t count) {
    uint32_t nonzeros = 0;
    for (int64_t j = 0; j < count; j++)
        nonzeros += is_nonzero(kind, values + j * kind);
    return nonzeros;
}

int64_t array_nonzeros(number_array array) {
    return FOR_KIND(array.kind, count_nonzeros, array.values, array.count);
}

static int64_t bitmap_words(int64_t count) {
    return (count + WORD_BITS - 1) / WORD_BITS;
}

/* A bit for each nonzero among the first WORD_BITS. The product gathers eight flags in a byte. */
SPECIALISED uint32_t word_of(number_kind kind, const char *values, int64_t count) {
    uint8_t flags[WORD_BITS] = {0};
    for (int64_t bit = 0; count >= WORD_BITS && bit < WORD_BITS; bit++)
        flags[bit] = is_nonzero(kind, values + bit * kind);
    for (int64_t bit = 0; count < WORD_BITS && bit < count; bit++)
        flags[bit] = is_nonzero(kind, values + bit * kind);
    uint64_t eights[WORD_BITS / 8];
    memcpy(eights, flags, sizeof flags);
    uint32_t word = 0;
    for (int k = 0; k < WORD_BITS / 8; k++)
        word |= (uint32_t)(eights[k] * 0x0102040810204080U >> 56) << 8 * k;
    return word;
}

SPECIALISED void pack(number_kind kind, number_array array, int form, char *out, uint32_t *where) {
    for (int64_t first = 0; first < array.count; first += WORD_BITS) {
        const char *values = (const char *)array.values + first * kind;
        uint32_t word = word_of(kind, values, array.count - first);
        if (form == FORM_BITMAP)
            *where++ = word;
        for (; word; word &= word - 1, out += kind) {
            int64_t bit = __builtin_ctz(word);
            memcpy(out, values + bit * kind, kind);
            if (form == FORM_POSITIONS)
                *where++ = (uint32_t)(first + bit);
        }
    }
}

packet packet_of(number_array array, void *room) {
    int64_t nonzeros = array_nonzeros(array), words = min_of(nonzeros, bitmap_words(array.count));
    int64_t size = nonzeros * array.kind + words * (int64_t)sizeof(uint32_t) + 1;
    /* A small saving does not repay the packing. */
    if (size >= array_bytes(array) - array_bytes(array) / 8)
        return (packet){array.values, array_bytes(array)};
    char *bytes = room, form = words == nonzeros ? FORM_POSITIONS : FORM_BITMAP;
    FOR_KIND(array.kind, pack, array, form, bytes, (uint32_t *)(bytes + nonzeros * array.kind));
    bytes[size - 1] = form;
    return (packet){bytes, size};
}

SPECIALISED void add_packet(number_kind kind, packet message, number_array into) {
    const char *restrict terms = message.bytes;
    char *restrict sums = into.values;
    if (message.size == array_bytes(into)) {
        for (int64_t j = 0; j < into.count; j++)
            add_number(kind, sums + j * kind, terms + j * kind);
    } else if (terms[message.size - 1] == FORM_POSITIONS) {
        int64_t nonzeros = message.size / (kind + (int64_t)sizeof(uint32_t));
        const uint32_t *position = (const uint32_t *)(terms + nonzeros * kind);
        for (int64_t k = 0; k < nonzeros; k++)
            add_number(kind, sums + (int64_t)position[k] * kind, terms + k * kind);
    } else {
        int64_t words = bitmap_words(into.count);
        const uint32_t *bitmap = (const uint32_t *)(terms + message.size - 1) - words;
        for (int64_t k = 0; k < words; k++)
            for (uint32_t word = bitmap[k]; word; word &= word - 1, terms += kind)
                add_number(kind, sums + (k * WORD_BITS + __builtin_ctz(word)) * kind, terms);
    }
}

void packet_add(packet message, number_array into) {
    FOR_KIND(into.kind, add_packet, message, into);
}

void packet_copy(packet message, number_array into) {
    if (message.size != array_bytes(into)) {
        memset(into.values, 0, array_bytes(into));
        packet_add(message, into);
    } else if (message.bytes != into.values) {
        memcpy(into.values, message.bytes, message.size);
    }
}
