#include "ranks/ranks.h"

#include "ranks/tree.h"

#include <math.h>

rank_set ranks_start(const passel_transport *transport) {
    const buffer large = {.huge_pages = true};
    return (rank_set){*transport, .outgoing = large, .incoming = large};
}

bool ranks_on_one_host(const rank_set *ranks) {
    for (int rank = 1; rank < ranks_count(ranks); rank++)
        if (ranks_host(ranks, rank) != 0)
            return false;
    return true;
}

void ranks_release(rank_set *ranks) {
    if (!ranks)
        return;
    buffer_release(&ranks->gathered);
    buffer_release(&ranks->heard);
    buffer_release(&ranks->children);
    buffer_release(&ranks->outgoing);
    buffer_release(&ranks->incoming);
    buffer_release(&ranks->leaders);
    buffer_release(&ranks->parcels);
}

void *ranks_reserve(rank_set *ranks, buffer *memory, int64_t bytes) {
    if (!buffer_reserve(memory, bytes))
        ranks->transport.abandon(ranks->transport.context, "out of memory for messages");
    return memory->data;
}

const void *ranks_gather(rank_set *ranks, const void *own, int size) {
    if (!ranks)
        return own;
    void *all = ranks_reserve(ranks, &ranks->gathered, (int64_t)size * ranks_count(ranks));
    if (!ranks_on_one_host(ranks)) {
        tree_gather(ranks, own, all, size);
        return all;
    }
    ranks->transport.gather(ranks->transport.context, own, all, size);
    ranks->sent_bytes += (int64_t)size * (ranks_count(ranks) - 1);
    return all;
}

void ranks_sum(rank_set *ranks, double *values, int count) {
    if (!ranks)
        return;
    const double *all = ranks_gather(ranks, values, count * (int)sizeof *values);
    for (int k = 0; k < count; k++) {
        values[k] = all[k];
        for (int64_t rank = 1; rank < ranks_count(ranks); rank++)
            values[k] += all[rank * count + k];
    }
}

double ranks_total(rank_set *ranks, double own) {
    ranks_sum(ranks, &own, 1);
    return own;
}

span ranks_stretch(rank_set *ranks, int64_t own) {
    const int64_t *all = ranks_gather(ranks, &own, sizeof own);
    int64_t before = 0;
    for (int rank = 0; rank < ranks_own(ranks); rank++)
        before += all[rank];
    return (span){before, before + own};
}

double ranks_least(rank_set *ranks, double own) {
    const double *all = ranks_gather(ranks, &own, sizeof own);
    double least = all[0];
    for (int rank = 1; rank < ranks_count(ranks); rank++)
        least = fmin(least, all[rank]);
    return least;
}

double ranks_most(rank_set *ranks, double own) {
    return -ranks_least(ranks, -own);
}

bool ranks_any(rank_set *ranks, bool own) {
    return ranks_total(ranks, own) > 0;
}

bool ranks_differ(rank_set *ranks, uint64_t own) {
    const uint64_t *all = ranks_gather(ranks, &own, sizeof own);
    for (int rank = 0; rank < ranks_count(ranks); rank++)
        if (all[rank] != own)
            return true;
    return false;
}

void ranks_broadcast(rank_set *ranks, void *bytes, int64_t size, int root) {
    if (!ranks)
        return;
    ranks->transport.broadcast(ranks->transport.context, bytes, size, root);
    if (root == ranks_own(ranks))
        ranks->sent_bytes += size * (ranks_count(ranks) - 1);
}

passel_status ranks_share_failure(rank_set *ranks, passel_status status, passel_error *error) {
    if (!ranks)
        return status;
    int first = (int)ranks_least(ranks, status ? ranks_own(ranks) : ranks_count(ranks));
    if (first == ranks_count(ranks))
        return status;
    ranks_broadcast(ranks, error, sizeof *error, first);
    return error->status;
}

passel_transfer ranks_send(rank_set *ranks, int to, int tag, const void *bytes, int64_t size) {
    ranks->sent_bytes += to == ranks_own(ranks) ? 0 : size;
    return ranks->transport.send(ranks->transport.context, to, tag, bytes, size);
}

passel_transfer ranks_receive(rank_set *ranks, int from, int tag, void *bytes, int64_t size) {
    return ranks->transport.receive(ranks->transport.context, from, tag, bytes, size);
}

bool ranks_finished(rank_set *ranks, passel_transfer *transfer) {
    return ranks->transport.finish(ranks->transport.context, transfer, false);
}

void ranks_wait(rank_set *ranks, passel_transfer *transfers, int count) {
    for (int k = 0; k < count; k++)
        ranks->transport.finish(ranks->transport.context, &transfers[k], true);
}

bool ranks_probe(rank_set *ranks, int from, int tag, bool wait, passel_envelope *found) {
    return ranks->transport.probe(ranks->transport.context, from, tag, wait, found);
}
