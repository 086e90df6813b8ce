/* What the dual rule keeps of one class between epochs, besides its weights and duals: the
 * momentum, the intercept, and a forecast of the gap.
 *
 * The intercept has no penalty to tie it to the duals, so it gets a proximal term of its own:
 * b = centre + softness * C * sum(a y). As the centre follows b, sum(a y) goes to 0. */
#ifndef PASSEL_ENGINE_STEERING_H
#define PASSEL_ENGINE_STEERING_H

#include "engine/rule.h"
#include "solvers/momentum.h"

typedef struct {
    const rule_setting *setting;
    int movers; /* the copies of the weights that move at once */
    int64_t epochs;
    momentum_control momentum;

    double imbalance; /* sum(a y) */
    double softness, intercept_centre, merged_intercept;

    double gaps_seen;                                            /* ASCENT_GAPS of the last epoch */
    double drift, negligible_gap, negligible_dual, longest_rest; /* for the next ascent_epoch */
    stall_watch watch;
} steering;

steering steering_start(const rule_setting *setting, int movers);
/* For a warm start, once `imbalance` is set. */
void steering_resume(steering *helm, double intercept);
void steering_keep(steering *helm, ledger *notes);
double steering_intercept(const steering *helm);
/* Before an epoch's merge, given the tally of its rows. */
void steering_plan(steering *helm, const tally *rows);
/* After the merge: estimates the relative gap from what the epoch computed anyway. */
epoch_outcome steering_review(steering *helm, const tally *rows, const tally *weights);

/* Agents that wait only for their neighbours cannot know sum(a y). Each keeps an estimate in its
 * note, with a centre of its own, and the means of those move as the steering's would. */
tally steering_note(const steering *helm);
double steering_noted_intercept(const steering *helm, const tally *note);
void steering_note_rows(const steering *helm, const tally *rows, tally *note);
void steering_note_merge(const steering *helm, tally *note);
/* Takes over the mean of the notes. */
void steering_read_note(steering *helm, const tally *note);

#endif
