#include "design/timeline.h"

#include <string.h>

/* Up to this degree it is quicker to look at every link than to rank the nodes. */
enum { FEW_NEIGHBOURS = 80 };

timeline timeline_start(const network *net, task_times times, uint64_t seed, arena *memory) {
    timeline line = {.net = net,
                     .times = times,
                     .end = ARENA_ARRAY(memory, double, net->nodes),
                     .streams = ARENA_ARRAY(memory, random_stream, net->nodes),
                     .start = ARENA_ARRAY(memory, double, net->nodes),
                     .heap = ARENA_ARRAY(memory, uint16_t, net->nodes),
                     .started = ARENA_ARRAY(memory, uint64_t, net->words)};
    for (int node = 0; line.streams && node < net->nodes; node++)
        line.streams[node] = times_stream(seed, node);
    return line;
}

static double later(double a, double b) {
    return a > b ? a : b;
}

static void start_by_links(const timeline *line) {
    const network *net = line->net;
    for (int node = 0; node < net->nodes; node++) {
        double latest = line->end[node];
        for (int k = net->first[node]; k < net->first[node + 1]; k++)
            latest = later(latest, line->end[net->from[k]]);
        line->start[node] = latest;
    }
}

static void sift_down(const timeline *line, int at, int count) {
    uint16_t *heap = line->heap, node = heap[at];
    for (int child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && line->end[heap[child + 1]] > line->end[heap[child]];
        if (line->end[heap[child]] <= line->end[node])
            break;
        heap[at] = heap[child];
    }
    heap[at] = node;
}

/* Starts the node and those that it feeds, unless a later one has. Returns how many. */
static int release(const timeline *line, int node) {
    const uint64_t *fed = network_fed_by(line->net, node);
    int count = 0;
    for (int word = 0; word < line->net->words; word++) {
        uint64_t own = (uint64_t)(word == node / 64) << node % 64;
        uint64_t fresh = (fed[word] | own) & ~line->started[word];
        line->started[word] |= fresh;
        for (; fresh; fresh &= fresh - 1, count++)
            line->start[64 * word + __builtin_ctzll(fresh)] = line->end[node];
    }
    return count;
}

/* In a dense graph the few latest nodes hold up all the others. */
static void start_by_latest(const timeline *line) {
    int count = line->net->nodes;
    memset(line->started, 0, (size_t)line->net->words * sizeof *line->started);
    for (int at = count - 1; at >= 0; at--) {
        line->heap[at] = (uint16_t)at;
        sift_down(line, at, count);
    }
    for (int waiting = count; waiting > 0;) {
        waiting -= release(line, line->heap[0]);
        line->heap[0] = line->heap[--count];
        sift_down(line, 0, count);
    }
}

double timeline_run(timeline *line, int64_t iterations) {
    const network *net = line->net;
    bool sparse = net->degree <= FEW_NEIGHBOURS;
    for (; line->iterations < iterations; line->iterations++) {
        (sparse ? start_by_links : start_by_latest)(line);
        for (int node = 0; node < net->nodes; node++)
            line->end[node] = line->start[node] + times_draw(line->times, &line->streams[node]);
    }
    double last = 0;
    for (int node = 0; node < net->nodes; node++)
        last = later(last, line->end[node]);
    return last;
}

double timeline_mean_iteration(const timeline *line) {
    double sum = 0;
    for (int node = 0; node < line->net->nodes; node++)
        sum += line->end[node];
    return sum / line->net->nodes / (double)line->iterations;
}
