/* What a sweep hands to the kernels for one worker's rows. */
#ifndef PASSEL_SOLVERS_SWEEP_PHASE_H
#define PASSEL_SOLVERS_SWEEP_PHASE_H

#include "solvers/sweep.h"

enum { SWEEP_CUTS = 1024 };

typedef struct sweep_phase {
    const sweeper *sweep;
    sweep_job job;
    bool multiply, accumulate;
} sweep_phase;

typedef struct accumulator {
    double *sum, *error;
    compensated intercept;
    span columns; /* those that this worker adds to */
} accumulator;

#endif
