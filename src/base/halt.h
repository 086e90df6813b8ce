/* Ends a fit promptly, at its deadline or its caller's wish. Once a halt is *due*, injected delays
 * are skipped. An epoch that still has not ended a moment later is *cut*: its remaining rows are
 * left out, which every rule bears. The calling thread alone looks; all workers see the flags. */
#ifndef PASSEL_BASE_HALT_H
#define PASSEL_BASE_HALT_H

#include "base/interrupt.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    _Alignas(64) atomic_bool due, cut;
    pthread_t caller;
    _Alignas(64) interrupt watch;
    bool patient; /* a solver's step, too, goes on until it is cut */
    double deadline, next_look, cut_time;
} halt;

/* The longest that a worker sleeps between looks. */
#define HALT_LOOK_SECONDS 0.02

/* On the calling thread. */
void halt_start(halt *stop, interrupt watch, bool patient);
/* Forgets what the last deadline has caused. */
void halt_set_deadline(halt *stop, double deadline);
/* On the calling thread: looks now. */
void halt_look(halt *stop);
/* On any thread, and cheap enough for every few rows. Both take NULL. */
bool halt_is_due(halt *stop);
bool halt_cuts(halt *stop);

#endif
