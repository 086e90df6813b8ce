/* How long a node's iteration takes, and the model of what waiting for neighbours makes of that
 * (Neglia, Calbi, Towsley and Vardoyan, INFOCOM 2019, equations 10, 16 and 17). */
#ifndef PASSEL_DESIGN_TASK_TIMES_H
#define PASSEL_DESIGN_TASK_TIMES_H

#include "base/random.h"
#include "passel.h"

typedef enum { TIMES_EXPONENTIAL, TIMES_UNIFORM, TIMES_PARETO, TIMES_COUNT } times_kind;

/* A time is (1 - variability) + variability * a draw, and both have mean 1. */
typedef struct {
    times_kind kind;
    double variability;
} task_times;

passel_status times_open(passel_task_times wanted, task_times *times, passel_error *error);

/* A node's k-th draw is its k-th time, in a simulation and among injected delays alike. */
random_stream times_stream(uint64_t seed, int node);
double times_draw(task_times times, random_stream *stream);

/* The mean iteration time of a clique, exactly. */
double times_of_clique(task_times times, int nodes);
/* About that of a far larger graph in which each node waits for `degree` others. */
double times_of_degree(task_times times, int degree);
/* The lesser of the two, or for a degree of `nodes` - 1 the clique's. */
double times_of_graph(task_times times, int nodes, int degree);

#endif
