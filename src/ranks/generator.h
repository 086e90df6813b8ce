/* The group generator: decides from the ranks' reports who exchanges next. It sends nothing. */
#ifndef PASSEL_RANKS_GENERATOR_H
#define PASSEL_RANKS_GENERATOR_H

#include "base/arena.h"

/* A party is what reports and is grouped: a host or a rank. */
typedef struct {
    int parties;
    int least;     /* the parties that make a group */
    int staleness; /* the groups in a row that a party may miss */
    int64_t turns_left;
    bool *ready;
    int *missed;
} generator;

/* `least` is cut down to `parties`. Check `memory->failed` afterwards. */
generator generator_start(int parties, int least, int staleness, arena *memory);
/* Begins a stretch in which the parties have about `rounds` turns each, on average. */
void generator_begin(generator *groups, int rounds);
void generator_report(generator *groups, int party);
/* If a group is due, marks its parties in `chosen` and returns true. A stretch's last group waits
 * for every party, so none is left in a group that cannot fill. */
bool generator_form(generator *groups, bool *chosen);

static inline bool generator_is_done(const generator *groups) {
    return groups->turns_left == 0;
}

#endif
