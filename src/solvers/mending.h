/* Under pure L1 a dual point proves something only if no feature's pull is above 1. Scaling all the
 * duals down to fit the worst feature costs that excess times the whole penalty. Mending moves them
 * as little as will bring each pull within reach, which costs only about the mean excess. */
#ifndef PASSEL_SOLVERS_MENDING_H
#define PASSEL_SOLVERS_MENDING_H

#include "solvers/descent.h"
#include "solvers/tangent.h"

/* The two parts of the duality gap. */
typedef struct {
    member_gap members;
    tangent_outcome rows;
} standing;

/* With more of a ridge, an excess costs only its square. */
static inline bool mending_applies(const problem *task) {
    return task->l1_ratio > 0.99;
}

/* Changes the problem's duals, and the model of `run`, until the members' gap is below `room` or
 * cannot get there. The weights stay, and `penalty` is theirs. */
passel_status mending_run(descent *run, double room, double penalty, standing *now,
                          passel_error *error);

#endif
