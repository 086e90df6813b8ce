/* Picks the features of the highest levels, in parallel and without sorting. */
#ifndef PASSEL_SOLVERS_RANKING_H
#define PASSEL_SOLVERS_RANKING_H

#include "solvers/problem.h"

typedef struct {
    /* Writes the levels of some features, each from 0 to level_count - 1. */
    void (*levels_of)(const void *context, span features, int *levels);
    const void *context;
    int level_count;
    int least_level; /* lower ones are never picked */
    int64_t most;
    int64_t candidates; /* the features are numbered from 0 to below this */
} ranking;

typedef struct {
    int64_t count; /* -1 without memory */
    int level;     /* no feature that was left out is higher */
} picking;

/* Fills `picked` in ascending order. Among equals, the first features are taken. */
picking ranking_pick(const problem *task, ranking request, uint32_t *picked);

#endif
