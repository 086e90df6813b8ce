#include "engine/pacing.h"

#include "base/numbers.h"

#include <math.h>

enum { FIRST_REVIEW = 64, MOST_EPOCHS = 4096, MOST_CAUTION = 4 };

pacing pacing_start(double tolerance, bool wanders) {
    return (pacing){tolerance, wanders, .caution = 1, .due = 1, .next_review = FIRST_REVIEW};
}

void pacing_restart(pacing *pace, bool wanders) {
    pacing next = pacing_start(pace->tolerance, wanders);
    next.next_review = pace->next_review;
    next.gap_at_review = pace->gap_at_review;
    *pace = next;
}

bool pacing_is_due(const pacing *pace, int64_t epochs, double estimate) {
    return pace->wanders ? epochs >= pace->due : estimate * pace->caution <= pace->tolerance;
}

bool pacing_observe(pacing *pace, int64_t epochs, double estimate, double gap) {
    if (pace->wanders) {
        /* The gap seldom falls faster than the cube of the epochs. */
        double wait = (double)epochs * fmin(1, fmax(cbrt(gap / pace->tolerance) - 1, 1.0 / 16));
        pace->due = min_of(epochs + 1 + (int64_t)wait,
                           pace->next_review * (epochs < pace->next_review ? 1 : 2));
        return false;
    }
    if (!pacing_is_due(pace, epochs, estimate))
        return false;
    pace->caution = fmin(gap / estimate, MOST_CAUTION);
    return gap > MOST_CAUTION * estimate;
}

bool pacing_is_hopeless(pacing *pace, int64_t epochs, double gap) {
    if (!pace->wanders || epochs < pace->next_review)
        return false;
    double before = pace->gap_at_review;
    pace->gap_at_review = gap;
    pace->next_review *= 2;
    /* Each doubling of the epochs that is left should gain what the last one did. */
    double doublings = log2((double)MOST_EPOCHS / (double)epochs);
    return before > 0 && gap * pow(gap / before, doublings) > pace->tolerance;
}
