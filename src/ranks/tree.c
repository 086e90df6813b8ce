#include "ranks/tree.h"

#include <string.h>

enum { FAN = 4 };

branch tree_branch(rank_set *ranks, bool whole) {
    int count = ranks_count(ranks), own = ranks_own(ranks), leader = ranks_host(ranks, own);
    if (own != leader)
        return (branch){leader};
    int *children = ranks_reserve(ranks, &ranks->children, count * (int64_t)sizeof(int));
    branch made = {-1, children};
    int place = 0;
    for (int rank = 0; rank < count; rank++) {
        place += rank < own && ranks_host(ranks, rank) == rank;
        if (rank != own && ranks_host(ranks, rank) == own)
            children[made.child_count++] = rank;
    }
    for (int rank = 0, other = 0; whole && rank < count; rank++) {
        if (ranks_host(ranks, rank) != rank)
            continue;
        if (place > 0 && other == (place - 1) / FAN)
            made.parent = rank;
        if (other > 0 && place == (other - 1) / FAN)
            children[made.child_count++] = rank;
        other++;
    }
    return made;
}

packet tree_pack(rank_set *ranks, number_array array) {
    return packet_of(array, ranks_reserve(ranks, &ranks->outgoing, array_bytes(array)));
}

void tree_send(rank_set *ranks, int to, message_tag tag, packet message) {
    passel_transfer sending = ranks_send(ranks, to, tag, message.bytes, message.size);
    ranks_wait(ranks, &sending, 1);
}

static void receive_into(rank_set *ranks, int from, message_tag tag, void *room, int64_t size) {
    passel_transfer receiving = ranks_receive(ranks, from, tag, room, size);
    ranks_wait(ranks, &receiving, 1);
}

packet tree_receive(rank_set *ranks, int from, message_tag tag) {
    passel_envelope envelope;
    ranks_probe(ranks, from, tag, true, &envelope);
    void *room = ranks_reserve(ranks, &ranks->incoming, envelope.size);
    receive_into(ranks, from, tag, room, envelope.size);
    return (packet){room, envelope.size};
}

/* Other hosts come last among the children, and are served first. */
static void send_to_children(rank_set *ranks, branch own, packet message) {
    passel_transfer *sending =
        ranks_reserve(ranks, &ranks->parcels, own.child_count * (int64_t)sizeof *sending);
    for (int k = own.child_count - 1; k >= 0; k--)
        sending[k] = ranks_send(ranks, own.children[k], TAG_TREE, message.bytes, message.size);
    ranks_wait(ranks, sending, own.child_count);
}

void tree_add_up(rank_set *ranks, branch own, number_array array) {
    for (int k = 0; k < own.child_count; k++)
        packet_add(tree_receive(ranks, own.children[k], TAG_TREE), array);
    if (own.parent >= 0)
        tree_send(ranks, own.parent, TAG_TREE, tree_pack(ranks, array));
}

void tree_hand_down(rank_set *ranks, branch own, number_array array) {
    packet sum =
        own.parent < 0 ? tree_pack(ranks, array) : tree_receive(ranks, own.parent, TAG_TREE);
    send_to_children(ranks, own, sum);
    if (own.parent >= 0)
        packet_copy(sum, array);
}

/* On the way up, the records that a rank has not heard of are zeros. */
void tree_gather(rank_set *ranks, const void *own, void *all, int size) {
    branch place = tree_branch(ranks, true);
    packet records = {all, (int64_t)size * ranks_count(ranks)};
    uint8_t *known = memset(all, 0, records.size);
    memcpy(known + (int64_t)size * ranks_own(ranks), own, size);
    uint8_t *heard = ranks_reserve(ranks, &ranks->heard, records.size);
    for (int k = 0; k < place.child_count; k++) {
        receive_into(ranks, place.children[k], TAG_TREE, heard, records.size);
        for (int64_t at = 0; at < records.size; at++)
            known[at] |= heard[at];
    }
    if (place.parent >= 0) {
        tree_send(ranks, place.parent, TAG_TREE, records);
        receive_into(ranks, place.parent, TAG_TREE, all, records.size);
    }
    send_to_children(ranks, place, records);
}
