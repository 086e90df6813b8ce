/* PSR-Allreduce and the sparse ring are those of the PSRA-HGADMM paper. In
 * both, each member comes to own the sum of one block, and then all get every block. */
#include "ranks/all_reduce.h"

#include "ranks/tree.h"

const char *const ALL_REDUCE_NAMES[ALL_REDUCE_COUNT] = {"auto", "dense", "ring", "psr"};

enum {
    MARKS = 16,
    SURVEY_STRETCHES = 256,
    DENSITY_PROBES = 1024,
    SHORT_BYTES = 4096,
    TREE_BYTES = 131072,
    LONG_BLOCK_BYTES = 32768
};

/* Above these mean densities the dense sum is the quicker. Within a host a copy costs less than
 * looking for the zeros. */
static const double DENSE_ON_ONE_HOST = 0.005, DENSE_BETWEEN_HOSTS = 0.4;

/* What passes between this rank and one member. */
typedef struct {
    span block; /* that the member owns */
    packet out, in;
    passel_transfer sending, receiving;
} parcel;

typedef struct {
    rank_set *ranks;
    rank_group group;
    int own; /* this rank's place in the group */
    number_array array;
    parcel *parcels;   /* by member */
    bool plain;        /* the blocks go as they are, without a look for zeros */
    block_sieve *sift; /* may be NULL */
    void *sift_context;
} reduction;

static int rank_of(const reduction *job, int member) {
    return job->group.members ? job->group.members[member] : member;
}

/* The member that is `distance` further round. */
static int further(const reduction *job, int distance) {
    return (job->own + distance + job->group.count) % job->group.count;
}

static number_array block_of(const reduction *job, int member) {
    return array_slice(job->array, job->parcels[member].block);
}

static packet pack_block(const reduction *job, int member) {
    number_array block = block_of(job, member);
    char *room = job->ranks->outgoing.data;
    return job->plain ? (packet){block.values, array_bytes(block)}
                      : packet_of(block, room + job->parcels[member].block.begin * block.kind);
}

static int64_t size_from(const reduction *job, int member) {
    passel_envelope envelope;
    ranks_probe(job->ranks, rank_of(job, member), TAG_ALL_REDUCE, true, &envelope);
    return envelope.size;
}

static int64_t aligned(int64_t size) {
    return (size + 63) / 64 * 64;
}

/* Sends every parcel's `out`, and receives its `in`. With `in_place`, a packet that is the whole of
 * its sender's block lands there. */
static void trade_parcels(const reduction *job, bool in_place) {
    int members = job->group.count;
    for (int distance = 1; distance < members; distance++) {
        parcel *next = &job->parcels[further(job, distance)];
        next->sending = ranks_send(job->ranks, rank_of(job, further(job, distance)), TAG_ALL_REDUCE,
                                   next->out.bytes, next->out.size);
    }
    int64_t bytes = 0;
    for (int distance = 1; distance < members; distance++) {
        int member = further(job, -distance);
        job->parcels[member].in.size = size_from(job, member);
        bytes += aligned(job->parcels[member].in.size);
    }
    char *room = ranks_reserve(job->ranks, &job->ranks->incoming, bytes);
    for (int distance = 1; distance < members; distance++) {
        int member = further(job, -distance);
        parcel *next = &job->parcels[member];
        bool whole = in_place && next->in.size == array_bytes(block_of(job, member));
        void *landing = whole ? block_of(job, member).values : room;
        next->in.bytes = landing;
        next->receiving =
            ranks_receive(job->ranks, rank_of(job, member), TAG_ALL_REDUCE, landing, next->in.size);
        room += aligned(next->in.size);
    }
    for (int distance = 1; distance < members; distance++) {
        ranks_wait(job->ranks, &job->parcels[further(job, -distance)].receiving, 1);
        ranks_wait(job->ranks, &job->parcels[further(job, distance)].sending, 1);
    }
}

static void send_to_all(const reduction *job, packet message, bool in_place) {
    for (int member = 0; member < job->group.count; member++)
        job->parcels[member].out = message;
    job->parcels[job->own].in = message;
    trade_parcels(job, in_place);
}

/* Where a member's nonzeros lie: an equal share of them ends at each mark. */
typedef struct {
    uint32_t nonzeros, marks[MARKS];
} survey;

static double probed_density(number_array array) {
    int64_t found = 0;
    for (uint64_t probe = 1; probe <= DENSITY_PROBES; probe++) {
        /* Multiples of the golden ratio spread evenly, and match no period. */
        int64_t at = (int64_t)((probe * 0x9E3779B9U & UINT32_MAX) * array.count >> 32);
        found += array_nonzeros(array_slice(array, (span){at, at + 1}));
    }
    return (double)found / DENSITY_PROBES;
}

static survey survey_as_even(number_array array, double density) {
    survey made = {(uint32_t)(density * (double)array.count)};
    for (int mark = 0; mark < MARKS; mark++)
        made.marks[mark] = (uint32_t)span_part((span){0, array.count}, mark, MARKS).end;
    return made;
}

/* Where the stretch's `wanted`th nonzero ends. */
static int64_t find_mark(number_array array, span stretch, int64_t wanted) {
    while (span_size(stretch) > 1) {
        span half = span_part(stretch, 0, 2);
        int64_t found = array_nonzeros(array_slice(array, half));
        stretch = found >= wanted ? half : (span){half.end, stretch.end};
        wanted -= found >= wanted ? 0 : found;
    }
    return stretch.end;
}

static survey survey_closely(number_array array) {
    const span whole = {0, array.count};
    int64_t before[SURVEY_STRETCHES + 1] = {0};
    for (int k = 0; k < SURVEY_STRETCHES; k++)
        before[k + 1] =
            before[k] + array_nonzeros(array_slice(array, span_part(whole, k, SURVEY_STRETCHES)));
    survey made = {(uint32_t)before[SURVEY_STRETCHES]};
    for (int mark = 0, k = 0; mark < MARKS; mark++) {
        int64_t wanted = ((int64_t)made.nonzeros * (mark + 1) + MARKS - 1) / MARKS;
        while (before[k + 1] < wanted)
            k++;
        made.marks[mark] =
            (uint32_t)find_mark(array, span_part(whole, k, SURVEY_STRETCHES), wanted - before[k]);
    }
    return made;
}

static const survey *survey_of(const reduction *job, int member) {
    return job->parcels[member].in.bytes;
}

/* About the members' nonzeros before `position`, taking them as even between the marks. */
static double nonzeros_before(const reduction *job, int64_t position) {
    double total = 0;
    for (int member = 0; member < job->group.count; member++) {
        const survey *theirs = survey_of(job, member);
        int mark = 0;
        while (mark < MARKS && theirs->marks[mark] <= position)
            mark++;
        double start = mark ? theirs->marks[mark - 1] : 0;
        double part = mark < MARKS ? ((double)position - start) / (theirs->marks[mark] - start) : 0;
        total += theirs->nonzeros * (mark + part) / MARKS;
    }
    return total;
}

static void balance_blocks(const reduction *job) {
    double total = nonzeros_before(job, job->array.count);
    int64_t begin = 0;
    for (int member = 0; member < job->group.count; member++) {
        span range = {member + 1 < job->group.count ? begin : job->array.count, job->array.count};
        while (range.begin < range.end) {
            int64_t middle = range.begin + span_size(range) / 2;
            if (nonzeros_before(job, middle) * job->group.count < total * (member + 1))
                range.begin = middle + 1;
            else
                range.end = middle;
        }
        job->parcels[member].block = (span){begin, range.end};
        begin = range.end;
    }
}

static all_reduce_kind reduce_by_owners(const reduction *job) {
    int members = job->group.count;
    balance_blocks(job);
    for (int distance = 1; distance < members; distance++)
        job->parcels[further(job, distance)].out = pack_block(job, further(job, distance));
    trade_parcels(job, false);
    for (int distance = 1; distance < members; distance++)
        packet_add(job->parcels[further(job, distance)].in, block_of(job, job->own));
    if (job->sift)
        job->sift(job->sift_context, job->parcels[job->own].block);
    send_to_all(job, pack_block(job, job->own), true);
    for (int distance = 1; distance < members; distance++)
        packet_copy(job->parcels[further(job, distance)].in, block_of(job, further(job, distance)));
    return ALL_REDUCE_PSR;
}

/* In the first lap a block gathers terms, and in the second its sum goes round. */
static all_reduce_kind reduce_round_ring(const reduction *job) {
    rank_set *ranks = job->ranks;
    int members = job->group.count, before = further(job, -1);
    for (int member = 0; member < members; member++)
        job->parcels[member].block = span_part((span){0, job->array.count}, member, members);
    for (int hop = 0; hop < 2 * (members - 1); hop++) {
        packet out = pack_block(job, further(job, -(hop % members)));
        passel_transfer both[2] = {
            ranks_send(ranks, rank_of(job, further(job, 1)), TAG_ALL_REDUCE, out.bytes, out.size)};
        int64_t size = size_from(job, before);
        void *room = ranks_reserve(ranks, &ranks->incoming, size);
        both[1] = ranks_receive(ranks, rank_of(job, before), TAG_ALL_REDUCE, room, size);
        ranks_wait(ranks, both, 2);
        (hop < members - 1 ? packet_add : packet_copy)(
            (packet){room, size}, block_of(job, further(job, -((hop + 1) % members))));
    }
    return ALL_REDUCE_RING;
}

/* The transport does not tell what it sent. No method can do with less than this, on average. */
static all_reduce_kind reduce_densely(const reduction *job) {
    rank_set *ranks = job->ranks;
    ranks->transport.sum(ranks->transport.context, job->array.values, job->array.count,
                         (int)job->array.kind);
    ranks->sent_bytes += 2 * array_bytes(job->array) * (job->group.count - 1) / job->group.count;
    return ALL_REDUCE_DENSE;
}

static reduction start_reduction(rank_set *ranks, rank_group group, number_array array) {
    reduction job = {ranks, group, .array = array};
    job.group.count = group.members ? group.count : ranks_count(ranks);
    while (rank_of(&job, job.own) != ranks_own(ranks))
        job.own++;
    job.parcels = ranks_reserve(ranks, &ranks->parcels, job.group.count * (int64_t)sizeof(parcel));
    ranks_reserve(ranks, &ranks->outgoing, array_bytes(array));
    return job;
}

/* Leaves every member's survey in its parcel, and returns their mean density. */
static double share_surveys(const reduction *job, const survey *own) {
    send_to_all(job, (packet){own, sizeof *own}, false);
    return nonzeros_before(job, job->array.count) / (double)job->array.count / job->group.count;
}

static all_reduce_kind survey_and_reduce(const reduction *job) {
    survey own = survey_closely(job->array);
    share_surveys(job, &own);
    return reduce_by_owners(job);
}

static bool may_be_dense(const reduction *job) {
    return job->group.count == ranks_count(job->ranks) && job->array.kind != NUMBER_COMPENSATED;
}

static all_reduce_kind reduce_through_tree(const reduction *job) {
    branch own = tree_branch(job->ranks, true);
    tree_add_up(job->ranks, own, job->array);
    tree_hand_down(job->ranks, own, job->array);
    return ALL_REDUCE_AUTO;
}

static all_reduce_kind reduce_by_density(reduction *job) {
    number_array array = job->array;
    bool near = ranks_on_one_host(job->ranks), pair = job->group.count == 2;
    if (!near && !job->group.members && array_bytes(array) <= TREE_BYTES)
        return reduce_through_tree(job);
    if (may_be_dense(job) && array_bytes(array) <= SHORT_BYTES)
        return reduce_densely(job);
    /* Two members send the same wherever the cut is, so they need no closer look than probes. */
    double limit = near ? DENSE_ON_ONE_HOST : DENSE_BETWEEN_HOSTS, density = probed_density(array);
    survey own = density > limit || pair ? survey_as_even(array, density) : survey_closely(array);
    job->plain = share_surveys(job, &own) > limit;
    if (!job->plain)
        return pair ? reduce_round_ring(job) : reduce_by_owners(job);
    /* Within a host, plain blocks spare the copies that MPI makes for a long sum. */
    bool direct = near && array_bytes(array) / job->group.count >= LONG_BLOCK_BYTES;
    return may_be_dense(job) && !direct ? reduce_densely(job) : reduce_by_owners(job);
}

all_reduce_kind all_reduce(rank_set *ranks, rank_group group, all_reduce_kind kind,
                           number_array array) {
    if (!ranks || group.count == 1 || array.count == 0)
        return kind;
    reduction job = start_reduction(ranks, group, array);
    if (kind == ALL_REDUCE_AUTO)
        return reduce_by_density(&job);
    if (kind == ALL_REDUCE_RING)
        return reduce_round_ring(&job);
    if (kind == ALL_REDUCE_DENSE && may_be_dense(&job))
        return reduce_densely(&job);
    return survey_and_reduce(&job);
}

void all_reduce_sifted(rank_set *ranks, number_array array, block_sieve *sift, void *context) {
    if (!ranks || array.count == 0)
        return;
    reduction job = start_reduction(ranks, (rank_group){0}, array);
    job.sift = sift;
    job.sift_context = context;
    survey_and_reduce(&job);
}
