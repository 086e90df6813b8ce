/* A search in a checkpoint: its scores, its place, and each fold's track. The fit under way has
 * parts of its own. Every function does nothing without a checkpoint. */
#ifndef PASSEL_VALIDATION_SEARCH_PARTS_H
#define PASSEL_VALIDATION_SEARCH_PARTS_H

#include "validation/search.h"

/* Takes a search that has made its room to where it was left. */
passel_status search_resume(search *job, passel_error *error);
/* Notes where the search stands, and saves if that is due or `now`. The checkpoint borrows the
 * tracks, so call this again between any change to them and the next save. */
passel_status search_note(search *job, bool now, passel_error *error);
/* Forgets the state of a fit that is over. Keeps its model if the plan replays. */
passel_status search_note_fit(search *job, const passel_cv_fit *fit, passel_error *error);

#endif
