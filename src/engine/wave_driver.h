/* Takes the classes of a wave through the driver's steps together. Each keeps its own proof, and
 * one that stalls or lags far behind the rest finishes by itself. */
#ifndef PASSEL_ENGINE_WAVE_DRIVER_H
#define PASSEL_ENGINE_WAVE_DRIVER_H

#include "engine/bundle.h"
#include "engine/driver.h"

typedef struct {
    double label;
    bool warm;
    bool joined; /* it has been open in this wave */
    course run;
    judgement judged;
} entrant;

typedef struct {
    drive job;
    wave all;
    entrant *entrants; /* one for each of the wave's classes */
    epoch_outcome *outcomes;
    int64_t first_vector; /* the caller's to set for each wave */
    double loss;          /* see run_together */
} wave_drive;

/* Release `all.memory` either way. */
passel_status wave_drive_start(wave_drive *tide, const drive *job, passel_error *error);
/* Turns the problem and the job to a class of the wave. */
void wave_turn_to(wave_drive *tide, int k);
/* Enters the class that the problem has been set to, after wave_turn_to. */
void wave_enter(wave_drive *tide, int k, bool warm);
/* Solves the first `count` classes. Each then needs course_finish, even after a failure. */
passel_status wave_run(wave_drive *tide, int count, passel_error *error);

#endif
