/* The hot-cold schedule: many workers on one replica, without locks, lost updates or any
 * dependence on timing. Each has a private block of the hot features, averaged at the end of a
 * round. Cold updates are logged, and applied by the features' owners when a log is full. */
#ifndef PASSEL_ENGINE_HOT_COLD_H
#define PASSEL_ENGINE_HOT_COLD_H

#include "engine/schedule.h"

/* Sets `overlap` and `hot_cold`. Check `memory->failed` afterwards. */
void hot_cold_start(scheduler *sharing, arena *memory);
void hot_cold_round(const scheduler *sharing, row_work *work, void *context);
/* About the most rows that update one cold feature unseen by each other. */
double hot_cold_unseen_rows(const scheduler *sharing);

#endif
