/* The engine's side of the transport: it counts the bytes, and takes NULL for a lone process.
 *
 * Rows are divided among the ranks, and vectors over features are held by all. A rank that decides
 * otherwise than the rest leaves them waiting, so whatever steers a loop must be a sum over all
 * ranks, follow from such sums and those vectors, or be agreed here. Call these from the thread
 * that called the library, never inside team_run. */
#ifndef PASSEL_RANKS_RANKS_H
#define PASSEL_RANKS_RANKS_H

#include "base/numbers.h"
#include "io/buffer.h"
#include "passel_ranks.h"

/* Each protocol has its own, so that one's messages are never taken for another's. */
typedef enum {
    TAG_ALL_REDUCE,
    TAG_MIXING,
    TAG_LOANS,
    TAG_CHECKPOINT,
    TAG_UNION,
    TAG_LEADERS,
    TAG_TREE,
    TAG_REPORTS,
    TAG_ANNOUNCEMENTS,
    TAG_SUMS
} message_tag;

typedef struct {
    passel_transport transport;
    int64_t sent_bytes; /* by this rank, without the transport's own headers */
    buffer gathered, heard, outgoing, incoming, leaders, children, parcels;
} rank_set;

static inline int ranks_count(const rank_set *ranks) {
    return ranks ? ranks->transport.rank_count : 1;
}

static inline int ranks_own(const rank_set *ranks) {
    return ranks ? ranks->transport.rank : 0;
}

static inline void ranks_restart_count(rank_set *ranks) {
    if (ranks)
        ranks->sent_bytes = 0;
}

/* The lowest rank on the same host. */
static inline int ranks_host(const rank_set *ranks, int rank) {
    return ranks ? ranks->transport.hosts[rank] : 0;
}

rank_set ranks_start(const passel_transport *transport);
bool ranks_on_one_host(const rank_set *ranks);
void ranks_release(rank_set *ranks);
/* Room for messages. A rank cannot drop out of an exchange, so without memory the job ends. */
void *ranks_reserve(rank_set *ranks, buffer *memory, int64_t bytes);

/* ---- By all ranks together ---- */

/* Every rank's record, in their order. It lasts until the next call in this section. */
const void *ranks_gather(rank_set *ranks, const void *own, int size);
/* Adds a few values in the ranks' order. all_reduce.h has the sums of long vectors. */
void ranks_sum(rank_set *ranks, double *values, int count);
double ranks_total(rank_set *ranks, double own);
/* Where this rank's `own` items lie when all the ranks' are put end to end. */
span ranks_stretch(rank_set *ranks, int64_t own);
double ranks_least(rank_set *ranks, double own);
double ranks_most(rank_set *ranks, double own);
bool ranks_any(rank_set *ranks, bool own);
bool ranks_differ(rank_set *ranks, uint64_t own);
void ranks_broadcast(rank_set *ranks, void *bytes, int64_t size, int root);
/* Gives all ranks the status and the error of the lowest one that failed. */
passel_status ranks_share_failure(rank_set *ranks, passel_status status, passel_error *error);

/* ---- Between two ranks, as in passel_transport. `ranks` is not NULL. ---- */

passel_transfer ranks_send(rank_set *ranks, int to, int tag, const void *bytes, int64_t size);
passel_transfer ranks_receive(rank_set *ranks, int from, int tag, void *bytes, int64_t size);
bool ranks_finished(rank_set *ranks, passel_transfer *transfer);
void ranks_wait(rank_set *ranks, passel_transfer *transfers, int count);
bool ranks_probe(rank_set *ranks, int from, int tag, bool wait, passel_envelope *found);

#endif
