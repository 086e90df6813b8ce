#include "ranks/groups.h"

#include "base/patience.h"
#include "ranks/generator.h"
#include "ranks/tree.h"

#include <string.h>

enum { NOBODY = -1, GENERATOR_RANK = 0 };
enum { USUAL_STALENESS = 5 };

static const group_route ROUTES[] = {
    {"groups", .whole_hosts = true, .all_reduce = ALL_REDUCE_PSR},
    {"leader-ring", .all_reduce = ALL_REDUCE_RING},
    {"master", .one_leader = true},
};

const group_route *group_route_named(const char *name) {
    for (size_t k = 0; name && k < COUNT_OF(ROUTES); k++)
        if (!strcmp(name, ROUTES[k].name))
            return &ROUTES[k];
    return NULL;
}

/* A packet that comes in while the rank works. */
typedef struct {
    void *room;
    bool busy;
    passel_envelope envelope;
    passel_transfer transfer;
} inbox;

struct group_state {
    rank_set *ranks;
    const group_route *route;
    all_reduce_kind kind;
    group_client client;
    int own, rank_count, parties;
    int *party_of; /* by rank */
    generator former;

    /* The announcement in hand: a flag for each party, and then whether the group is the last. */
    bool *chosen;
    int *members;   /* the leaders that add up */
    int *informant; /* by rank: the member that passes their sum on to it */
    int awaited;    /* this leader's informant, until the sum is in */
    bool working, done;

    int *absent;          /* by party: the ranks whose changes it lacks to report */
    float *pending, *sum; /* changes that no group has taken yet, and the last group's */
    double *answer;
    void *passed_on;
    inbox from_followers, from_group;
    passel_transfer *reporting, *announcing, *passing; /* by rank */
};

static int leader_of(const group_state *groups, int rank) {
    return groups->route->one_leader ? GENERATOR_RANK : ranks_host(groups->ranks, rank);
}

static bool leads(const group_state *groups, int rank) {
    return leader_of(groups, rank) == rank;
}

static number_array floats(const group_state *groups, float *values) {
    return (number_array){values, groups->client.count, NUMBER_FLOAT};
}

static number_array doubles(const group_state *groups, double *values) {
    return (number_array){values, groups->client.count, NUMBER_DOUBLE};
}

static void take_vectors(group_state *groups, arena *memory) {
    int64_t count = leads(groups, groups->own) ? groups->client.count : 0;
    groups->pending = ARENA_ARRAY(memory, float, count);
    groups->sum = ARENA_ARRAY(memory, float, count);
    groups->answer = ARENA_ARRAY(memory, double, count);
    groups->passed_on = ARENA_ARRAY(memory, float, count);
    groups->from_followers.room = ARENA_ARRAY(memory, float, count);
    groups->from_group.room = ARENA_ARRAY(memory, float, count);
}

group_state *groups_start(rank_set *ranks, group_plan wanted, all_reduce_kind kind,
                          group_client client, arena *memory) {
    group_state *groups = ARENA_ARRAY(memory, group_state, 1);
    if (!groups)
        return NULL;
    int count = ranks_count(ranks);
    *groups = (group_state){ranks,
                            wanted.route,
                            kind == ALL_REDUCE_AUTO ? wanted.route->all_reduce : kind,
                            client,
                            ranks_own(ranks),
                            count,
                            .party_of = ARENA_ARRAY(memory, int, count),
                            .chosen = ARENA_ARRAY(memory, bool, count + 1),
                            .members = ARENA_ARRAY(memory, int, count),
                            .informant = ARENA_ARRAY(memory, int, count),
                            .awaited = NOBODY,
                            .absent = ARENA_ARRAY(memory, int, count),
                            .reporting = ARENA_ARRAY(memory, passel_transfer, count),
                            .announcing = ARENA_ARRAY(memory, passel_transfer, count),
                            .passing = ARENA_ARRAY(memory, passel_transfer, count)};
    take_vectors(groups, memory);
    for (int rank = 0; rank < count && !memory->failed; rank++) {
        bool follows = wanted.route->whole_hosts && !leads(groups, rank);
        groups->party_of[rank] =
            follows ? groups->party_of[leader_of(groups, rank)] : groups->parties++;
        groups->absent[groups->party_of[rank]]++;
    }
    groups->former =
        generator_start(groups->parties, wanted.size ? wanted.size : (groups->parties + 1) / 2,
                        wanted.staleness ? wanted.staleness : USUAL_STALENESS, memory);
    return groups;
}

/* Returns true once, when a whole packet is in. */
static bool inbox_poll(inbox *box, rank_set *ranks, int from, int tag, packet *message) {
    if (!box->busy && !ranks_probe(ranks, from, tag, false, &box->envelope))
        return false;
    if (!box->busy)
        box->transfer =
            ranks_receive(ranks, box->envelope.from, tag, box->room, box->envelope.size);
    box->busy = !ranks_finished(ranks, &box->transfer);
    *message = (packet){box->room, box->envelope.size};
    return !box->busy;
}

/* A short message, if one is there. */
static bool take_note(rank_set *ranks, int from, int tag, void *note) {
    passel_envelope envelope;
    if (!ranks_probe(ranks, from, tag, false, &envelope))
        return false;
    passel_transfer receiving = ranks_receive(ranks, envelope.from, tag, note, envelope.size);
    ranks_wait(ranks, &receiving, 1);
    return true;
}

static void take_change(group_state *groups, int rank, packet change) {
    packet_add(change, floats(groups, groups->pending));
    const int *party = &groups->party_of[rank];
    if (--groups->absent[*party] > 0)
        return;
    if (groups->own == GENERATOR_RANK) {
        generator_report(&groups->former, *party);
        return;
    }
    ranks_wait(groups->ranks, &groups->reporting[rank], 1);
    groups->reporting[rank] =
        ranks_send(groups->ranks, GENERATOR_RANK, TAG_REPORTS, party, sizeof *party);
}

static bool serve_followers(group_state *groups) {
    packet change;
    inbox *box = &groups->from_followers;
    if (!inbox_poll(box, groups->ranks, PASSEL_ANY_RANK, TAG_LEADERS, &change))
        return false;
    take_change(groups, box->envelope.from, change);
    return true;
}

static bool generate(group_state *groups) {
    rank_set *ranks = groups->ranks;
    for (int party; take_note(ranks, PASSEL_ANY_RANK, TAG_REPORTS, &party);)
        generator_report(&groups->former, party);
    ranks_wait(ranks, groups->announcing, groups->rank_count);
    if (!generator_form(&groups->former, groups->chosen))
        return false;
    groups->chosen[groups->parties] = generator_is_done(&groups->former);
    for (int rank = 1; rank < groups->rank_count; rank++)
        if (leads(groups, rank))
            groups->announcing[rank] = ranks_send(ranks, rank, TAG_ANNOUNCEMENTS, groups->chosen,
                                                  (groups->parties + 1) * (int64_t)sizeof(bool));
    return true;
}

static bool adds_up(const group_state *groups, int leader) {
    return !groups->route->whole_hosts || groups->chosen[groups->party_of[leader]];
}

/* The leaders that add up, who also share out the other leaders to inform. */
static rank_group list_members(const group_state *groups) {
    int count = 0;
    for (int rank = 0; rank < groups->rank_count; rank++)
        if (leads(groups, rank) && adds_up(groups, rank))
            groups->members[count++] = rank;
    for (int rank = 0, turn = 0; rank < groups->rank_count; rank++) {
        bool outside = leads(groups, rank) && !adds_up(groups, rank);
        groups->informant[rank] = outside ? groups->members[turn] : NOBODY;
        turn = turn + outside < count ? turn + outside : 0;
    }
    return (rank_group){groups->members, count};
}

static void pass_on(group_state *groups) {
    packet sum = {0};
    for (int rank = 0; rank < groups->rank_count; rank++) {
        if (groups->informant[rank] != groups->own)
            continue;
        if (!sum.bytes) {
            ranks_wait(groups->ranks, groups->passing, groups->rank_count);
            sum = packet_of(floats(groups, groups->sum), groups->passed_on);
            /* The next group's sum may come before this one has left. */
            if (sum.bytes == groups->sum)
                sum.bytes = memcpy(groups->passed_on, sum.bytes, sum.size);
        }
        groups->passing[rank] = ranks_send(groups->ranks, rank, TAG_SUMS, sum.bytes, sum.size);
    }
}

/* An answer to a follower comes after a word on whether it is the last. */
static void answer_ranks(group_state *groups) {
    const group_client *client = &groups->client;
    bool own_turn = groups->chosen[groups->party_of[groups->own]];
    double *answer = own_turn ? client->answer : groups->answer;
    packet packed = {0};
    if (own_turn)
        client->answer_into(client->context, answer);
    groups->working |= own_turn;
    groups->done = groups->chosen[groups->parties];
    for (int rank = groups->own; rank < groups->rank_count; rank++) {
        if (leader_of(groups, rank) != groups->own || !groups->chosen[groups->party_of[rank]])
            continue;
        groups->absent[groups->party_of[rank]]++;
        if (rank == groups->own)
            continue;
        if (!packed.bytes && !own_turn)
            client->answer_into(client->context, answer);
        packed = packed.bytes ? packed : tree_pack(groups->ranks, doubles(groups, answer));
        tree_send(groups->ranks, rank, TAG_LEADERS, (packet){&groups->done, sizeof groups->done});
        tree_send(groups->ranks, rank, TAG_LEADERS, packed);
    }
}

static void join_group(group_state *groups, rank_group group) {
    float *changes = groups->pending;
    groups->pending = memset(groups->sum, 0, array_bytes(floats(groups, changes)));
    groups->sum = changes;
    all_reduce(groups->ranks, group, groups->kind, floats(groups, groups->sum));
    pass_on(groups);
    groups->client.add(groups->client.context, groups->sum);
    answer_ranks(groups);
}

static bool serve_awaited_sum(group_state *groups) {
    packet sum;
    if (!inbox_poll(&groups->from_group, groups->ranks, groups->awaited, TAG_SUMS, &sum))
        return false;
    packet_copy(sum, floats(groups, groups->sum));
    groups->client.add(groups->client.context, groups->sum);
    groups->awaited = NOBODY;
    return true;
}

static bool serve_groups(group_state *groups) {
    if (groups->awaited != NOBODY)
        return serve_awaited_sum(groups);
    if (groups->own == GENERATOR_RANK
            ? !generate(groups)
            : !take_note(groups->ranks, GENERATOR_RANK, TAG_ANNOUNCEMENTS, groups->chosen))
        return false;
    rank_group group = list_members(groups);
    groups->awaited = groups->informant[groups->own];
    if (groups->awaited == NOBODY)
        join_group(groups, group);
    return true;
}

static bool work_a_little(group_state *groups) {
    const group_client *client = &groups->client;
    if (!groups->working)
        return false;
    groups->working = !client->work(client->context);
    if (!groups->working)
        take_change(groups, groups->own,
                    (packet){client->change, array_bytes(floats(groups, client->change))});
    return true;
}

/* A leader waits for several kinds of message at once, which the transport's waits cannot. */
static void lead(group_state *groups) {
    groups->working = true;
    for (patience waiting = patience_start(); !groups->done;) {
        if (serve_followers(groups) || serve_groups(groups) || work_a_little(groups))
            waiting = patience_start();
        else
            give_way(&waiting);
    }
    ranks_wait(groups->ranks, groups->reporting, groups->rank_count);
    ranks_wait(groups->ranks, groups->announcing, groups->rank_count);
    ranks_wait(groups->ranks, groups->passing, groups->rank_count);
}

static void follow(group_state *groups) {
    const group_client *client = &groups->client;
    rank_set *ranks = groups->ranks;
    int leader = leader_of(groups, groups->own);
    while (!groups->done) {
        while (!client->work(client->context))
            ;
        tree_send(ranks, leader, TAG_LEADERS, tree_pack(ranks, floats(groups, client->change)));
        groups->done = *(const bool *)tree_receive(ranks, leader, TAG_LEADERS).bytes;
        packet_copy(tree_receive(ranks, leader, TAG_LEADERS), doubles(groups, client->answer));
    }
}

void groups_run(group_state *groups, int rounds) {
    generator_begin(&groups->former, rounds);
    groups->done = false;
    (leads(groups, groups->own) ? lead : follow)(groups);
}
