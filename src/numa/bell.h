/* Wakes threads that sleep until something changes. It has no lock, so a thread that loses its
 * core at any point holds nobody up. */
#ifndef PASSEL_NUMA_BELL_H
#define PASSEL_NUMA_BELL_H

#include <stdatomic.h>
#include <stdint.h>

/* Starts as {0}. A waiter counts the rings, then checks its condition, then sleeps. */
typedef struct bell {
    _Alignas(64) _Atomic uint32_t rings;
    _Atomic int sleepers;
} bell;

static inline uint32_t bell_rings(const bell *signal) {
    return atomic_load(&signal->rings);
}

void bell_ring(bell *signal);
/* Returns after `seconds` at most, and at once if the bell has rung more than `heard` times. */
void bell_sleep(bell *signal, uint32_t heard, double seconds);

#endif
