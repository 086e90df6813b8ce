/* A stretch of a vector as a message, in the shortest of three forms: the nonzeros with their
 * positions, the nonzeros with a bitmap, or the values as they are. */
#ifndef PASSEL_RANKS_PACKING_H
#define PASSEL_RANKS_PACKING_H

#include "base/numbers.h"

#include <stdbool.h>

/* Each is its size in bytes. The last is `compensated`, and is added as that. */
typedef enum { NUMBER_FLOAT = 4, NUMBER_DOUBLE = 8, NUMBER_COMPENSATED = 16 } number_kind;

typedef struct {
    void *values;
    int64_t count; /* below 2^32 */
    number_kind kind;
} number_array;

static inline int64_t array_bytes(number_array array) {
    return array.count * array.kind;
}

static inline number_array array_slice(number_array array, span part) {
    return (number_array){(char *)array.values + part.begin * array.kind, span_size(part),
                          array.kind};
}

int64_t array_nonzeros(number_array array);

/* Aligned like the numbers, and at most array_bytes long: exactly that in the plain form. */
typedef struct {
    const void *bytes;
    int64_t size;
} packet;

/* `room` has array_bytes. A packet in the plain form is the array itself, and leaves it unused. */
packet packet_of(number_array array, void *room);
/* Into an array of the same count and kind as was packed. */
void packet_add(packet message, number_array into);
void packet_copy(packet message, number_array into);

#endif
