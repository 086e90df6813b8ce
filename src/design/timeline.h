/* Simulated time. A node ends an iteration its own task time after the last of itself and its
 * in-neighbours ended the one before, so no event queue is needed. */
#ifndef PASSEL_DESIGN_TIMELINE_H
#define PASSEL_DESIGN_TIMELINE_H

#include "design/network.h"
#include "design/task_times.h"

typedef struct {
    const network *net;
    task_times times;
    int64_t iterations;
    double *end; /* of each node's last iteration */
    random_stream *streams;
    double *start;
    uint16_t *heap;
    uint64_t *started;
} timeline;

/* Check `memory->failed` afterwards. */
timeline timeline_start(const network *net, task_times times, uint64_t seed, arena *memory);
/* Goes on until each node has done `iterations` in all. Returns when the last of them has. */
double timeline_run(timeline *line, int64_t iterations);
/* Over the nodes and their iterations. */
double timeline_mean_iteration(const timeline *line);

#endif
