#include "numa/bell.h"

#include <limits.h>
#include <linux/futex.h>
#include <math.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

void bell_ring(bell *signal) {
    atomic_fetch_add(&signal->rings, 1);
    if (atomic_load(&signal->sleepers) > 0)
        syscall(SYS_futex, &signal->rings, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

void bell_sleep(bell *signal, uint32_t heard, double seconds) {
    struct timespec limit = {.tv_nsec = (long)(1e9 * fmax(0, fmin(seconds, 0.5)))};
    atomic_fetch_add(&signal->sleepers, 1);
    syscall(SYS_futex, &signal->rings, FUTEX_WAIT_PRIVATE, heard, &limit, NULL, 0);
    atomic_fetch_sub(&signal->sleepers, 1);
}
