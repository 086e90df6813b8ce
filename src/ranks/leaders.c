#include "ranks/leaders.h"

packet leaders_pack(rank_set *ranks, number_array array) {
    return packet_of(array, ranks_reserve(ranks, &ranks->outgoing, array_bytes(array)));
}

void leaders_send(rank_set *ranks, int to, packet message) {
    passel_transfer sending = ranks_send(ranks, to, TAG_LEADERS, message.bytes, message.size);
    ranks_wait(ranks, &sending, 1);
}

packet leaders_receive(rank_set *ranks, int from) {
    passel_envelope envelope;
    ranks_probe(ranks, from, TAG_LEADERS, true, &envelope);
    void *room = ranks_reserve(ranks, &ranks->incoming, envelope.size);
    passel_transfer receiving = ranks_receive(ranks, from, TAG_LEADERS, room, envelope.size);
    ranks_wait(ranks, &receiving, 1);
    return (packet){room, envelope.size};
}

static rank_group all_leaders(rank_set *ranks) {
    int *members = ranks_reserve(ranks, &ranks->leaders, ranks_count(ranks) * (int64_t)sizeof(int));
    int count = 0;
    for (int rank = 0; rank < ranks_count(ranks); rank++)
        if (ranks_host(ranks, rank) == rank)
            members[count++] = rank;
    return (rank_group){members, count};
}

static void lead_sum(rank_set *ranks, all_reduce_kind kind, number_array array) {
    int own = ranks_own(ranks);
    for (int rank = own + 1; rank < ranks_count(ranks); rank++)
        if (ranks_host(ranks, rank) == own)
            packet_add(leaders_receive(ranks, rank), array);
    all_reduce(ranks, all_leaders(ranks), kind, array);
    packet sum = {0};
    for (int rank = own + 1; rank < ranks_count(ranks); rank++) {
        if (ranks_host(ranks, rank) != own)
            continue;
        sum = sum.bytes ? sum : leaders_pack(ranks, array);
        leaders_send(ranks, rank, sum);
    }
}

void leaders_all_reduce(rank_set *ranks, all_reduce_kind kind, number_array array) {
    if (!ranks || array.count == 0)
        return;
    int leader = ranks_host(ranks, ranks_own(ranks));
    if (leader == ranks_own(ranks)) {
        lead_sum(ranks, kind, array);
        return;
    }
    leaders_send(ranks, leader, leaders_pack(ranks, array));
    packet_copy(leaders_receive(ranks, leader), array);
}
