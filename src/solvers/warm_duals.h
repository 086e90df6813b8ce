#ifndef PASSEL_SOLVERS_WARM_DUALS_H
#define PASSEL_SOLVERS_WARM_DUALS_H

#include "solvers/sweep.h"

/* Sets duals that suit the problem's products. */
void warm_duals_suit(problem *task);
/* Once the sweeper holds their sum: scales both to suit the weights, and returns the factor. */
double warm_duals_scale(sweeper *sweep);

#endif
