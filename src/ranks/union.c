#include "ranks/union.h"

#include <string.h>

/* A rank's children are itself plus each power of two below its lowest set bit. Returns the one
 * after `child`, or 0. */
static int next_child(const rank_set *ranks, int child) {
    int own = ranks_own(ranks), step = child ? 2 * (child - own) : 1;
    return (own & step) || own + step >= ranks_count(ranks) ? 0 : own + step;
}

static const void *receive_from(rank_set *ranks, int child, int64_t *size) {
    passel_envelope envelope;
    ranks_probe(ranks, child, TAG_UNION, true, &envelope);
    *size = envelope.size;
    void *room = ranks_reserve(ranks, &ranks->incoming, *size);
    passel_transfer transfer = ranks_receive(ranks, child, TAG_UNION, room, *size);
    ranks_wait(ranks, &transfer, 1);
    return room;
}

static void send_to_parent(rank_set *ranks, const void *bytes, int64_t size) {
    int own = ranks_own(ranks);
    if (own == 0)
        return;
    passel_transfer transfer = ranks_send(ranks, own & (own - 1), TAG_UNION, bytes, size);
    ranks_wait(ranks, &transfer, 1);
}

void union_of_bitmaps(rank_set *ranks, uint8_t *bits, int64_t size) {
    for (int child = 0; (child = next_child(ranks, child));) {
        int64_t received = 0;
        const uint8_t *theirs = receive_from(ranks, child, &received);
        for (int64_t k = 0; k < received; k++)
            bits[k] |= theirs[k];
    }
    send_to_parent(ranks, bits, size);
    ranks_broadcast(ranks, bits, size, 0);
}

/* `keys` has room for both lists. Merges from the far end, and then closes the gap. */
static int64_t merge_keys(int64_t *keys, int64_t count, const int64_t *more, int64_t more_count) {
    int64_t end = count + more_count, next = end;
    while (more_count > 0) {
        int64_t key = more[more_count - 1];
        bool from_keys = count > 0 && keys[count - 1] >= key;
        more_count -= !from_keys || keys[count - 1] == key;
        keys[--next] = from_keys ? keys[--count] : key;
    }
    memmove(keys + count, keys + next, (end - next) * sizeof *keys);
    return count + end - next;
}

const int64_t *union_of_keys(rank_set *ranks, const int64_t *keys, int64_t *count) {
    const int64_t width = sizeof *keys;
    if (!ranks)
        return keys;
    int64_t *all = ranks_reserve(ranks, &ranks->outgoing, *count * width);
    memcpy(all, keys, *count * width);
    for (int child = 0; (child = next_child(ranks, child));) {
        int64_t size = 0;
        const int64_t *theirs = receive_from(ranks, child, &size);
        all = ranks_reserve(ranks, &ranks->outgoing, *count * width + size);
        *count = merge_keys(all, *count, theirs, size / width);
    }
    send_to_parent(ranks, all, *count * width);
    ranks_broadcast(ranks, count, sizeof *count, 0);
    all = ranks_reserve(ranks, &ranks->outgoing, *count * width);
    ranks_broadcast(ranks, all, *count * width, 0);
    return all;
}
