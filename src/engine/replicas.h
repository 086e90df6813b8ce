/* The float32 views of the weights, one for each replica, and how they come to agree. */
#ifndef PASSEL_ENGINE_REPLICAS_H
#define PASSEL_ENGINE_REPLICAS_H

#include "engine/plan.h"
#include "solvers/problem.h"

typedef struct {
    problem *task;
    const plan *seating;
    float **view;
} replica_set;

/* Works on the weights of some features, in place, and adds to `found`. */
typedef void weight_step(void *context, span features, float *weights, tally *found);

/* Views of zeros, each in its workers' domain. Check `memory->failed` afterwards. */
void replicas_start(replica_set *replicas, problem *task, const plan *seating, arena *memory);
/* Gives up the views' memory until the next replicas_fill. */
void replicas_discard(const replica_set *replicas);

/* Has `step` write every view. */
void replicas_fill(const replica_set *replicas, weight_step *step, void *context);
/* Sets every view to `step` of the views' mean, and returns the total of the step's tallies. */
tally replicas_all_reduce(const replica_set *replicas, weight_step *step, void *context);

#endif
