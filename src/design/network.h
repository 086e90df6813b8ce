/* Who waits for whom: a strongly connected graph whose consensus matrix is doubly stochastic. */
#ifndef PASSEL_DESIGN_NETWORK_H
#define PASSEL_DESIGN_NETWORK_H

#include "base/arena.h"
#include "base/numbers.h"
#include "passel.h"

typedef enum { NETWORK_EXPANDER, NETWORK_RING, NETWORK_CLIQUE, NETWORK_GIVEN } network_kind;

/* Only a ring is directed: its node i feeds i + 1 to i + degree. */
typedef struct {
    network_kind kind;
    int nodes;
    int degree;   /* on average, rounded, if the graph is given */
    int diameter; /* so no node gets more iterations than this ahead of another */
    double gap;   /* 1 - the second singular value of the consensus matrix */
    int *first;   /* node i's in-neighbours are from[first[i]] to from[first[i + 1] - 1] */
    uint16_t *from;
    int words;       /* of a set of nodes */
    uint64_t *feeds; /* each node's out-neighbours, as a set */
} network;

/* Sets only the kind, the nodes and the degree. */
passel_status network_outline(passel_neighbours wanted, int nodes, network *net,
                              passel_error *error);
/* The seed draws an expander. */
passel_status network_make(passel_neighbours wanted, int nodes, uint64_t seed, arena *memory,
                           network *net, passel_error *error);
/* Whether a connected graph of this kind has that degree. */
bool network_exists(network_kind kind, int nodes, int degree);

static inline bool network_is_complete(const network *net) {
    return net->first[net->nodes] == net->nodes * (net->nodes - 1);
}

static inline int network_in_degree(const network *net, int node) {
    return net->first[node + 1] - net->first[node];
}

static inline uint64_t *network_fed_by(const network *net, int node) {
    return net->feeds + (int64_t)node * net->words;
}

static inline bool network_feeds(const network *net, int from, int to) {
    return network_fed_by(net, from)[to / 64] >> to % 64 & 1;
}

/* Of a link, in the consensus matrix; a node keeps the rest for itself. These are Metropolis
 * weights, which on a regular graph are all 1 / (degree + 1). */
static inline double network_weight(const network *net, int from, int to) {
    return 1.0 / (double)(1 + max_of(network_in_degree(net, from), network_in_degree(net, to)));
}

#endif
