#ifndef PASSEL_SOLVERS_WARM_DUALS_H
#define PASSEL_SOLVERS_WARM_DUALS_H

#include "solvers/sweep.h"

/* Sets duals that suit the problem's weights and products, and leaves their sum in the sweeper. */
void warm_duals(sweeper *sweep);

#endif
