/* One fold's fits along the path. Each starts where the two before it point. */
#ifndef PASSEL_VALIDATION_TRACK_H
#define PASSEL_VALIDATION_TRACK_H

#include "engine/dual_trail.h"
#include "io/model.h"
#include "resume/checkpoint.h"

/* Starts as {0}; the duals are followed only if the caller gives them their arrays. */
typedef struct {
    passel_model *latest, *before;
    dual_trail duals;
} fold_track;

/* Readies the start for a fit at this C. */
void track_aim(fold_track *track, double c);
/* After that: fits at the options' C, and makes that model the latest. `book` may be NULL. */
passel_status track_advance(fold_track *track, const passel_machine *machine,
                            const passel_data *data, passel_options options, checkpoint *book,
                            passel_report *report, passel_error *error);
void track_release(fold_track *track);

#endif
