/* The duals of the last two fits along a path of C, on the same rows. Weights alone are a poor
 * start for the dual rule: the duals that suit their margins magnify every error of a frequent
 * feature. */
#ifndef PASSEL_ENGINE_DUAL_TRAIL_H
#define PASSEL_ENGINE_DUAL_TRAIL_H

#include "solvers/problem.h"

typedef struct dual_trail {
    float *latest, *before; /* by row, in the loss's box */
    int known;              /* how many of those two hold a fit */
    double stride;          /* the next step in log C over the last; 0 not to follow the trail */
} dual_trail;

/* Sets the problem's duals one stride on, if the trail can be followed. */
bool dual_trail_follow(const dual_trail *trail, problem *task);
void dual_trail_record(dual_trail *trail, const problem *task);

#endif
