/* What needs several ranks and no data: the all-reduces, the unions and the dividing of cores. Each
 * rank can draw every other's terms, so it knows the truth without a message. */
#include "base/random.h"
#include "mpi/transport.h"
#include "numa/machine.h"
#include "ranks/all_reduce.h"
#include "ranks/tree.h"
#include "ranks/union.h"
#include "solvers/compensated.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST = 60011, MOST_RANKS = 16 };

static void require(bool holds, int line, const char *claim) {
    if (holds)
        return;
    fprintf(stderr, "line %d: %s\n", line, claim);
    MPI_Abort(MPI_COMM_WORLD, 1);
    abort();
}

#define REQUIRE(claim) require(claim, __LINE__, #claim)

typedef struct {
    int64_t length;
    double density;
    span filled;
    number_kind number;
} pattern;

static union {
    float floats[LONGEST];
    double doubles[LONGEST];
    compensated pairs[LONGEST];
} values;

/* Small whole numbers, whose sums are exact and may cancel. Rank 1 has none in odd lengths. */
static void add_terms(pattern shape, int rank, double *sums) {
    random_stream stream = random_open((uint64_t)shape.length, (uint64_t)rank);
    for (int64_t j = shape.filled.begin; j < shape.filled.end; j++)
        if (random_unit(&stream) < shape.density && !(rank == 1 && shape.length % 2))
            sums[j] += (double)(2 * random_below(&stream, 8) - 7);
}

static number_array own_terms(pattern shape, int rank) {
    static double terms[LONGEST];
    memset(terms, 0, shape.length * sizeof *terms);
    add_terms(shape, rank, terms);
    for (int64_t j = 0; j < shape.length; j++) {
        if (shape.number == NUMBER_FLOAT)
            values.floats[j] = (float)terms[j];
        else if (shape.number == NUMBER_DOUBLE)
            values.doubles[j] = terms[j];
        else
            values.pairs[j] = (compensated){terms[j], 0};
    }
    return (number_array){&values, shape.length, shape.number};
}

static double value_at(number_kind number, int64_t j) {
    if (number == NUMBER_FLOAT)
        return values.floats[j];
    return number == NUMBER_DOUBLE ? values.doubles[j] : values.pairs[j].sum;
}

static void check_sums(rank_set *ranks, rank_group group, pattern shape) {
    static double truth[LONGEST];
    memset(truth, 0, shape.length * sizeof *truth);
    for (int k = 0; k < (group.members ? group.count : ranks_count(ranks)); k++)
        add_terms(shape, group.members ? group.members[k] : k, truth);
    for (int kind = 0; kind < ALL_REDUCE_COUNT; kind++) {
        all_reduce(ranks, group, kind, own_terms(shape, ranks_own(ranks)));
        for (int64_t j = 0; j < shape.length; j++)
            REQUIRE(value_at(shape.number, j) == truth[j]);
    }
}

/* Among all ranks, and at the same time among the odd and the even ones, each listed backwards. */
static void every_kind_gives_the_sum(rank_set *ranks) {
    int members[MOST_RANKS], count = 0;
    for (int rank = ranks_count(ranks) - 1; rank >= 0; rank--)
        if (rank % 2 == ranks_own(ranks) % 2)
            members[count++] = rank;
    static const int64_t LENGTHS[] = {1, 2, 33, 1500, LONGEST};
    static const double DENSITIES[] = {0, 0.002, 0.2, 1};
    static const number_kind NUMBERS[] = {NUMBER_FLOAT, NUMBER_DOUBLE, NUMBER_COMPENSATED};
    random_stream stream = random_open(1, 0);
    for (size_t k = 0; k < COUNT_OF(LENGTHS) * COUNT_OF(DENSITIES); k++) {
        int64_t length = LENGTHS[k / COUNT_OF(DENSITIES)];
        int64_t first = k % 5 ? 0 : random_below(&stream, length);
        pattern shape = {
            length, DENSITIES[k % COUNT_OF(DENSITIES)], {first, length}, NUMBERS[k % 3]};
        check_sums(ranks, (rank_group){0}, shape);
        check_sums(ranks, (rank_group){members, count}, shape);
    }
}

static void compensated_sums_keep_what_rounding_drops(rank_set *ranks) {
    static const double TERMS[MOST_RANKS] = {1e30, 3, -1e30};
    for (int kind = 0; kind < ALL_REDUCE_COUNT; kind++) {
        for (int j = 0; j < 64; j++)
            values.pairs[j] = (compensated){TERMS[ranks_own(ranks)], 0};
        all_reduce(ranks, (rank_group){0}, kind, (number_array){&values, 64, NUMBER_COMPENSATED});
        for (int j = 0; j < 64; j++)
            REQUIRE(values.pairs[j].sum == 3);
    }
}

static double bytes_sent(rank_set *ranks, all_reduce_kind kind, pattern shape) {
    ranks_restart_count(ranks);
    all_reduce(ranks, (rank_group){0}, kind, own_terms(shape, ranks_own(ranks)));
    return (double)ranks->sent_bytes;
}

/* Blocks of equal length would leave one rank to send the whole cluster to every other. */
static void psr_shares_out_a_cluster(rank_set *ranks) {
    double sent =
        bytes_sent(ranks, ALL_REDUCE_PSR, (pattern){60000, 1, {500, 3500}, NUMBER_DOUBLE});
    double mean = ranks_total(ranks, sent) / ranks_count(ranks);
    REQUIRE(sent < 1.4 * mean && mean < 2.4 * 3000 * sizeof(double));
}

static void the_default_follows_the_density(rank_set *ranks) {
    pattern sparse = {60000, 0.001, {0, 60000}, NUMBER_FLOAT},
            full = {2000, 1, {0, 2000}, NUMBER_FLOAT};
    double packed = bytes_sent(ranks, ALL_REDUCE_AUTO, sparse);
    REQUIRE(packed < bytes_sent(ranks, ALL_REDUCE_DENSE, sparse) / 20);
    REQUIRE(all_reduce(ranks, (rank_group){0}, ALL_REDUCE_AUTO, own_terms(full, 0)) ==
            ALL_REDUCE_DENSE);
}

/* Rank r has the multiples of r + 2 from -100 to 99, and the last rank has none. */
static bool holds(const rank_set *ranks, int rank, int64_t key) {
    return rank + 1 < ranks_count(ranks) && key % (rank + 2) == 0;
}

static void unions_have_every_key_once(rank_set *ranks) {
    int64_t keys[200], count = 0, seen = 0;
    uint8_t bits[200] = {0};
    for (int64_t key = -100; key < 100; key++) {
        bits[key + 100] = holds(ranks, ranks_own(ranks), key);
        if (bits[key + 100])
            keys[count++] = key;
    }
    union_of_bitmaps(ranks, bits, sizeof bits);
    const int64_t *all = union_of_keys(ranks, keys, &count);
    for (int64_t key = -100; key < 100; key++) {
        bool held = false;
        for (int rank = 0; rank < ranks_count(ranks); rank++)
            held |= holds(ranks, rank, key);
        REQUIRE(bits[key + 100] == held);
        REQUIRE(!held || (seen < count && all[seen] == key));
        seen += held;
    }
    REQUIRE(seen == count);
}

/* Two hosts of 2 sockets with 6 cores of 2 threads: the last rank has one to itself. */
static void ranks_of_a_host_get_their_own_cores(passel_transport transport) {
    int hosts[MOST_RANKS] = {0}, last = transport.rank_count - 1;
    hosts[last] = last;
    transport.hosts = hosts;
    REQUIRE(setenv("HWLOC_SYNTHETIC", "pack:2 numa:1 core:6 pu:2", 1) == 0);
    passel_machine *machine = NULL;
    passel_error error;
    REQUIRE(passel_machine_join(&transport, NULL, 0, &machine, &error) == PASSEL_OK);
    const passel_layout *layout = passel_machine_layout(machine);
    double users[12] = {0};
    for (int k = 0; k < layout->domain_count && transport.rank < last; k++)
        for (int at = 0; at < layout->domains[k].cpu_count; at++)
            users[layout->domains[k].cpus[at] / 2] += 0.5;
    ranks_sum(machine->ranks, users, 12);
    for (int core = 0; core < 12; core++)
        REQUIRE(users[core] == 1);
    REQUIRE(layout->worker_count * last == 12);
    REQUIRE(layout->domain_count == (transport.rank < last ? 1 : 2) && machine->unlike);
    passel_machine_free(machine);
}

static void sums_and_records_cross_hosts(passel_transport transport) {
    static const int HOSTS[][MOST_RANKS] = {{0, 1, 2, 3, 4}, {0, 1, 0, 3, 1}, {0, 0, 2, 2, 2}};
    for (size_t k = 0; k < COUNT_OF(HOSTS); k++) {
        transport.hosts = HOSTS[k];
        rank_set ranks = ranks_start(&transport);
        check_sums(&ranks, (rank_group){0}, (pattern){1500, 0.2, {0, 1500}, NUMBER_DOUBLE});
        compensated_sums_keep_what_rounding_drops(&ranks);
        const char own[3] = {'a', (char)('b' + transport.rank), (char)-transport.rank};
        const char *all = ranks_gather(&ranks, own, sizeof own);
        for (int rank = 0; rank < transport.rank_count; rank++, all += sizeof own)
            REQUIRE(all[0] == 'a' && all[1] == 'b' + rank && all[2] == (char)-rank);
        ranks_release(&ranks);
    }
}

/* 200 ranks dealt round 64 hosts. Every rank but the first is the child of just its parent. */
static void a_large_tree_is_whole_and_shallow(passel_transport transport) {
    enum { RANKS = 200, HOSTS = 64 };
    int hosts[RANKS], claimant[RANKS], depth[RANKS] = {0}, links = 0;
    for (int rank = 0; rank < RANKS; rank++) {
        hosts[rank] = rank % HOSTS;
        claimant[rank] = -1;
    }
    transport.hosts = hosts;
    transport.rank_count = RANKS;
    for (transport.rank = 0; transport.rank < RANKS; transport.rank++) {
        rank_set ranks = ranks_start(&transport);
        branch own = tree_branch(&ranks, true);
        REQUIRE(own.parent == claimant[transport.rank] && depth[transport.rank] <= 4);
        for (int k = 0; k < own.child_count; k++, links++) {
            claimant[own.children[k]] = transport.rank;
            depth[own.children[k]] = depth[transport.rank] + 1;
        }
        ranks_release(&ranks);
    }
    REQUIRE(links == RANKS - 1);
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    passel_transport transport = mpi_transport_open(MPI_COMM_WORLD);
    REQUIRE(transport.rank_count == 3 || transport.rank_count == 5);
    rank_set ranks = ranks_start(&transport);
    every_kind_gives_the_sum(&ranks);
    compensated_sums_keep_what_rounding_drops(&ranks);
    psr_shares_out_a_cluster(&ranks);
    the_default_follows_the_density(&ranks);
    unions_have_every_key_once(&ranks);
    sums_and_records_cross_hosts(transport);
    a_large_tree_is_whole_and_shallow(transport);
    ranks_of_a_host_get_their_own_cores(transport);
    ranks_release(&ranks);
    mpi_transport_close(&transport);
    MPI_Finalize();
    return 0;
}
