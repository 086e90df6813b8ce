/* The best weights that a run has kept, and the best bound on the optimum that it has proven. So no
 * run ends worse than it began, however it is cut short. */
#ifndef PASSEL_ENGINE_BEST_H
#define PASSEL_ENGINE_BEST_H

#include "solvers/certificate.h"

typedef struct {
    problem *task;
    double *weights; /* NULL for weights of 0 and the best intercept for them */
    double objective;
    double latest_objective; /* of the problem's own weights */
    double bound;
    arena memory;
} best_so_far;

best_so_far best_start(problem *task);
/* Takes the proof of the problem's weights, and returns that of them or the kept ones, whichever
 * are better. */
certificate best_offer(best_so_far *best, certificate proof);
/* Copies the weights last offered, if they are better. */
passel_status best_keep(best_so_far *best, passel_error *error);
/* Puts the kept weights in the problem, if they are better. */
void best_restore(best_so_far *best);

#endif
