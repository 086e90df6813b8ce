#include "design/network.h"

#include "base/error.h"
#include "base/random.h"
#include "design/graph.h"
#include "design/mixing.h"
#include "design/spectral_gap.h"

#include <string.h>

_Static_assert(PASSEL_MAX_WORKERS <= UINT16_MAX, "a node must fit in `from`");

enum { DEFAULT_DEGREE = 4, SWITCHES_A_LINK = 10 };
static const uint64_t STREAM_NAME = UINT64_MAX - 1;
static const char *const NAMES[NETWORK_GIVEN] = {
    [NETWORK_EXPANDER] = "expander", [NETWORK_RING] = "ring", [NETWORK_CLIQUE] = "clique"};

bool network_exists(network_kind kind, int nodes, int degree) {
    if (degree >= nodes - 1)
        return degree == nodes - 1;
    return kind == NETWORK_RING ? degree >= 1 : degree >= 2 && nodes * degree % 2 == 0;
}

static passel_status outline_given(passel_neighbours wanted, network *net, passel_error *error) {
    if (wanted.kind || wanted.degree)
        return FAIL(error, PASSEL_BAD_USAGE, "a graph from a file has its own shape and degrees");
    if (wanted.graph->nodes != net->nodes)
        return FAIL(error, PASSEL_BAD_USAGE, "the graph has %d nodes, but there are %d agents",
                    wanted.graph->nodes, net->nodes);
    net->degree = (2 * wanted.graph->link_count + net->nodes / 2) / net->nodes;
    return PASSEL_OK;
}

passel_status network_outline(passel_neighbours wanted, int nodes, network *net,
                              passel_error *error) {
    *net = (network){NETWORK_GIVEN, nodes};
    if (nodes < 1 || nodes > PASSEL_MAX_WORKERS)
        return FAIL(error, PASSEL_BAD_USAGE, "a graph has 1 to %d nodes, not %d",
                    PASSEL_MAX_WORKERS, nodes);
    if (wanted.graph)
        return outline_given(wanted, net, error);
    int kind = wanted.kind ? mixing_find_name(NAMES, NETWORK_GIVEN, wanted.kind) : 0;
    if (kind < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "unknown graph '%s'; choose from ring, expander, clique, or give a file",
                    wanted.kind);
    if (wanted.degree < 0)
        return FAIL(error, PASSEL_BAD_USAGE, "a degree cannot be negative");
    int degree = wanted.degree ? wanted.degree : kind == NETWORK_RING ? 1 : DEFAULT_DEGREE;
    net->kind = kind;
    net->degree = kind == NETWORK_CLIQUE ? nodes - 1 : (int)min_of(degree, nodes - 1);
    if (!network_exists(kind, nodes, net->degree))
        return FAIL(error, PASSEL_BAD_USAGE,
                    "no expander on %d nodes has degree %d: it must be at least 2, and even if the "
                    "nodes are odd",
                    nodes, degree);
    return PASSEL_OK;
}

static void toggle(const network *net, int from, int to) {
    network_fed_by(net, from)[to / 64] ^= UINT64_C(1) << to % 64;
}

static void toggle_both(const network *net, int u, int v) {
    toggle(net, u, v);
    toggle(net, v, u);
}

static void join_ring(const network *net, int degree) {
    for (int node = 0; node < net->nodes; node++)
        for (int step = 1; step <= degree; step++)
            toggle(net, node, (node + step) % net->nodes);
}

typedef struct {
    uint16_t u, v;
} node_pair;

/* Each node joins its nearest on a circle, and for an odd degree its opposite. */
static void join_circle(const network *net, int degree, node_pair *links) {
    for (int node = 0; node < net->nodes; node++) {
        for (int step = 1; step <= (degree + 1) / 2; step++) {
            int other = 2 * step <= degree ? (node + step) % net->nodes : node + net->nodes / 2;
            if (other >= net->nodes)
                continue;
            toggle_both(net, node, other);
            *links++ = (node_pair){(uint16_t)node, (uint16_t)other};
        }
    }
}

/* Two links trade ends, which keeps every degree. The limit is uniform over regular graphs. */
static void switch_links(const network *net, node_pair *links, int count, random_stream *stream) {
    for (int64_t left = (int64_t)SWITCHES_A_LINK * count; left > 0; left--) {
        node_pair *a = links + random_below(stream, count),
                  *b = links + random_below(stream, count);
        *b = (node_pair){b->v, b->u};
        if (a->u == b->v || b->u == a->v || network_feeds(net, a->u, b->v) ||
            network_feeds(net, b->u, a->v))
            continue;
        toggle_both(net, a->u, a->v);
        toggle_both(net, b->u, b->v);
        uint16_t end = a->v;
        a->v = b->v;
        b->v = end;
        toggle_both(net, a->u, a->v);
        toggle_both(net, b->u, b->v);
    }
}

/* Few switches succeed in a dense graph, so there its complement is drawn. */
static void join_expander(const network *net, random_stream *stream, arena *memory) {
    bool dense = 2 * net->degree >= net->nodes;
    int degree = dense ? net->nodes - 1 - net->degree : net->degree;
    int count = net->nodes * degree / 2;
    node_pair *links = ARENA_ARRAY(memory, node_pair, count);
    if (!links)
        return;
    join_circle(net, degree, links);
    /* The only connected graph of degree 2 is the circle. */
    if (net->degree > 2)
        switch_links(net, links, count, stream);
    if (dense)
        join_ring(net, net->nodes - 1);
}

static void join(const network *net, const passel_graph *given, random_stream *stream,
                 arena *memory) {
    memset(net->feeds, 0, (size_t)net->nodes * net->words * sizeof *net->feeds);
    for (int k = 0; given && k < given->link_count; k++)
        toggle_both(net, given->links[k].u, given->links[k].v);
    if (net->kind == NETWORK_EXPANDER)
        join_expander(net, stream, memory);
    else if (!given)
        join_ring(net, net->degree);
    for (int to = 0, count = 0; to < net->nodes; net->first[++to] = count)
        for (int from = 0; from < net->nodes; from++)
            if (network_feeds(net, from, to))
                net->from[count++] = (uint16_t)from;
}

/* The links on the way to `node` from the furthest other, or -1 if one has no way. */
static int furthest_from(const network *net, int node) {
    uint16_t queue[PASSEL_MAX_WORKERS] = {(uint16_t)node}, depth[PASSEL_MAX_WORKERS] = {0};
    depth[node] = 1;
    int found = 1;
    for (int next = 0; next < found && found < net->nodes; next++) {
        for (int k = net->first[queue[next]]; k < net->first[queue[next] + 1]; k++) {
            if (depth[net->from[k]])
                continue;
            depth[net->from[k]] = (uint16_t)(depth[queue[next]] + 1);
            queue[found++] = net->from[k];
        }
    }
    return found == net->nodes ? depth[queue[found - 1]] - 1 : -1;
}

passel_status network_make(passel_neighbours wanted, int nodes, uint64_t seed, arena *memory,
                           network *net, passel_error *error) {
    if (network_outline(wanted, nodes, net, error))
        return error->status;
    net->words = (nodes + 63) / 64;
    net->feeds = ARENA_ARRAY(memory, uint64_t, (int64_t)nodes * net->words);
    net->first = ARENA_ARRAY(memory, int, nodes + 1);
    net->from = ARENA_ARRAY(memory, uint16_t, (int64_t)nodes * (net->degree + 1));
    random_stream stream = random_open(seed, STREAM_NAME);
    /* Now and then a small random graph falls apart. */
    for (net->diameter = -1; net->diameter < 0 && !memory->failed;) {
        join(net, wanted.graph, &stream, memory);
        net->diameter = furthest_from(net, 0);
    }
    if (memory->failed)
        return FAIL_NO_MEMORY(error);
    /* A ring looks the same from every node. */
    for (int node = 1; node < nodes && net->kind != NETWORK_RING; node++)
        net->diameter = (int)max_of(net->diameter, furthest_from(net, node));
    net->gap = spectral_gap(net, memory);
    return memory->failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}
