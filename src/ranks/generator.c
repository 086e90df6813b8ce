#include "ranks/generator.h"

#include "base/numbers.h"

generator generator_start(int parties, int least, int staleness, arena *memory) {
    return (generator){parties, (int)min_of(least, parties), staleness,
                       .ready = ARENA_ARRAY(memory, bool, parties),
                       .missed = ARENA_ARRAY(memory, int, parties)};
}

void generator_begin(generator *groups, int rounds) {
    groups->turns_left = (int64_t)rounds * groups->parties;
}

void generator_report(generator *groups, int party) {
    groups->ready[party] = true;
}

bool generator_form(generator *groups, bool *chosen) {
    bool last = groups->turns_left <= groups->parties;
    int ready = 0;
    for (int party = 0; party < groups->parties; party++) {
        if (!groups->ready[party] && (last || groups->missed[party] >= groups->staleness))
            return false;
        ready += groups->ready[party];
    }
    if (ready < groups->least)
        return false;
    for (int party = 0; party < groups->parties; party++) {
        chosen[party] = groups->ready[party];
        groups->missed[party] = chosen[party] ? 0 : groups->missed[party] + 1;
        groups->ready[party] = false;
    }
    groups->turns_left = last ? 0 : groups->turns_left - ready;
    return true;
}
