/* The features that many rows hold, by a sample of the rows. */
#ifndef PASSEL_ENGINE_HOT_FEATURES_H
#define PASSEL_ENGINE_HOT_FEATURES_H

#include "solvers/problem.h"

typedef struct {
    int64_t count;
    uint32_t *feature; /* ascending */
    double cold_rows;  /* about the most rows that any other feature has */

    int64_t longest_row;
} hot_features;

/* At most `most` of them. Check `memory->failed` afterwards. */
hot_features hot_features_find(problem *task, int64_t most, arena *memory);

#endif
