/* Which agents' rows hold which features, and an order of the features to suit: first those that
 * agent 0 alone holds, then agent 1's and so on, and last those that are shared. */
#ifndef PASSEL_ENGINE_HOLDINGS_H
#define PASSEL_ENGINE_HOLDINGS_H

#include "engine/deal.h"

typedef struct {
    span sole_places;
    int64_t shared_count;
    uint32_t *shared_feature, *shared_place; /* both ascending */
    /* The entries whose places worker k merges start at first_entry[k]. */
    int64_t *first_entry;
} holding;

typedef struct {
    holding *of_agent;
    uint32_t *feature_at;
    int64_t *first_place; /* the shared places that worker k merges start at first_place[k] */
} holdings;

/* Counts the rows that an agent may borrow as its own. Check `memory->failed` afterwards. */
holdings holdings_find(const dealer *deal, problem *task, arena *memory);

#endif
