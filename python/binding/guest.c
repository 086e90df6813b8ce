/* What a call into the library owes to the process around it. */
#include "binding.h"

#include "base/clock.h"

#include <cblas.h>

/* A look for signals takes the GIL, for which a busy thread makes us wait 5 ms. */
static const double SECONDS_BETWEEN_LOOKS = 0.1;

signal_watch watch_signals(void) {
    return (signal_watch){.next_look = clock_seconds() + SECONDS_BETWEEN_LOOKS};
}

bool has_raised(void *context) {
    signal_watch *watch = context;
    if (!watch->raised && clock_seconds() >= watch->next_look) {
        PyGILState_STATE state = PyGILState_Ensure();
        watch->raised = PyErr_CheckSignals() != 0;
        PyGILState_Release(state);
        watch->next_look = clock_seconds() + SECONDS_BETWEEN_LOOKS;
    }
    return watch->raised;
}

/* A process has one libopenblas.so.0, and the NumPy of conda or Debian brings the pthread build
 * first. Each worker's calls would then queue for its pool, and a fit take ten times as long. So
 * that pool is held to one thread while any call is under way. The GIL guards these two. */
static int calls_under_way, pool_threads;

PyThreadState *enter_library(void) {
    if (calls_under_way++ == 0 && openblas_get_parallel() == OPENBLAS_THREAD) {
        pool_threads = openblas_get_num_threads();
        openblas_set_num_threads(1);
    }
    return PyEval_SaveThread();
}

void leave_library(PyThreadState *released) {
    PyEval_RestoreThread(released);
    if (--calls_under_way == 0 && openblas_get_parallel() == OPENBLAS_THREAD)
        openblas_set_num_threads(pool_threads);
}
