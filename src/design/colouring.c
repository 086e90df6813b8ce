/* A link that has no colour free at both ends swaps two colours along a path. When the path closes
 * an odd cycle, it takes a neighbour's colour and the neighbour tries in turn. With one colour more
 * than the largest degree, such moves include the fans of Vizing's proof, so the walk ends. */
#include "design/colouring.h"

#include "base/numbers.h"

enum { NONE = -1, MOVES_PER_LINK = 4, LEAST_MOVES = 200 };

typedef struct {
    int nodes;
    int colours;
    int *partner; /* by node and colour */
    random_stream random;
} palette;

static int *partner_of(const palette *paint, int node, int colour) {
    return &paint->partner[node * paint->nodes + colour];
}

static void join(palette *paint, int u, int v, int colour) {
    *partner_of(paint, u, colour) = v;
    *partner_of(paint, v, colour) = u;
}

/* A node with an uncoloured link always has one. */
static int random_free_colour(palette *paint, int node) {
    int colour = (int)random_below(&paint->random, paint->colours);
    while (*partner_of(paint, node, colour) != NONE)
        colour = (colour + 1) % paint->colours;
    return colour;
}

/* Swaps the colours on the path that leaves `start` by `first`, unless it ends at `avoid`. */
static bool swap_path(palette *paint, int start, int first, int second, int avoid) {
    int path[PASSEL_MAX_DESIGN_NODES];
    int length = 0;
    for (int node = start; node != NONE; length++) {
        if (node == avoid)
            return false;
        path[length] = node;
        node = *partner_of(paint, node, length % 2 ? second : first);
    }
    for (int i = 0; i < length; i++) {
        int was_first = *partner_of(paint, path[i], first);
        *partner_of(paint, path[i], first) = *partner_of(paint, path[i], second);
        *partner_of(paint, path[i], second) = was_first;
    }
    return true;
}

/* Colours (*u, *v). False if that displaced another link, which (*u, *v) then names. */
static bool place(palette *paint, int *u, int *v) {
    for (int colour = 0; colour < paint->colours; colour++) {
        if (*partner_of(paint, *u, colour) == NONE && *partner_of(paint, *v, colour) == NONE) {
            join(paint, *u, *v, colour);
            return true;
        }
    }
    int colour = random_free_colour(paint, *u);
    bool freed = swap_path(paint, *v, colour, random_free_colour(paint, *v), *u);
    int displaced = *partner_of(paint, *v, colour);
    join(paint, *u, *v, colour);
    if (freed)
        return true;
    *partner_of(paint, displaced, colour) = NONE;
    bool turn = random_bits(&paint->random) & 1;
    *u = turn ? *v : displaced;
    *v = turn ? displaced : *v;
    return false;
}

int largest_degree(const mixing_link *links, int count) {
    int degree[PASSEL_MAX_DESIGN_NODES] = {0};
    int64_t largest = 0;
    for (int e = 0; e < count; e++)
        largest = max_of(largest, max_of(++degree[links[e].u], ++degree[links[e].v]));
    return (int)largest;
}

void colour_links(int nodes, mixing_link *links, int count, int *table) {
    int degree = largest_degree(links, count);
    palette paint = {nodes, degree, table, random_open(0, 0)};
    for (int i = 0; i < nodes * nodes; i++)
        table[i] = NONE;
    for (int e = 0; e < count; e++) {
        int u = links[e].u;
        int v = links[e].v;
        for (int moves = 0; !place(&paint, &u, &v); moves++)
            if (moves == LEAST_MOVES + MOVES_PER_LINK * count)
                paint.colours = degree + 1;
    }
    for (int e = 0; e < count; e++) {
        links[e].matching = 0;
        while (*partner_of(&paint, links[e].u, links[e].matching) != links[e].v)
            links[e].matching++;
    }
}
