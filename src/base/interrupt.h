/* A caller's way to give up on a long call that has no partial result. */
#ifndef PASSEL_BASE_INTERRUPT_H
#define PASSEL_BASE_INTERRUPT_H

#include "base/error.h"

typedef struct {
    bool (*should_stop)(void *context); /* NULL never stops */
    void *context;
    bool came;
} interrupt;

/* On the caller's thread. Takes NULL. Once true, it stays so. */
static inline bool interrupt_came(interrupt *watch) {
    if (watch && watch->should_stop && !watch->came)
        watch->came = watch->should_stop(watch->context);
    return watch && watch->came;
}

#define FAIL_INTERRUPTED(error) FAIL(error, PASSEL_INTERRUPTED, "interrupted")

#endif
