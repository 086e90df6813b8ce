#include "numa/threads.h"

#include <ctype.h>
#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The threads that OpenMP keeps for this one, which are those of its last team of several. */
static _Thread_local int pooled;

/* A forked child inherits libgomp's record of its pool but no threads, and would wait for ever. */
static void release_pool(void) {
    if (omp_get_level() == 0 && omp_pause_resource_all(omp_pause_soft) == 0)
        pooled = 0;
}

static void guard_forks(void) {
    pthread_atfork(release_pool, NULL, NULL);
}

/* A number with B, K, M or G, which is K if left out. 0 if none is set. */
static size_t stack_bytes(void) {
    static const char UNITS[] = "BKMG";
    const char *text = getenv("OMP_STACKSIZE");
    text = text ? text : getenv("GOMP_STACKSIZE");
    if (!text)
        return 0;
    char *end = NULL;
    size_t count = strtoull(text, &end, 10);
    end += strspn(end, " \t");
    const char *unit = strchr(UNITS, *end ? toupper((unsigned char)*end) : 'K');
    return unit ? count << 10 * (unit - UNITS) : 0;
}

typedef struct {
    pthread_t handle;
    pid_t id;
    pthread_mutex_t *gate;
} trial_thread;

static void *wait_at_gate(void *context) {
    trial_thread *self = context;
    self->id = gettid();
    pthread_mutex_lock(self->gate);
    pthread_mutex_unlock(self->gate);
    return NULL;
}

/* A thread still counts against the limits for a moment after it is joined. */
static void see_off(const trial_thread *thread) {
    pthread_join(thread->handle, NULL);
    while (tgkill(getpid(), thread->id, 0) == 0)
        sched_yield();
}

static int try_threads(int wanted) {
    trial_thread *threads = calloc((size_t)wanted, sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_attr_t settings;
    pthread_attr_init(&settings);
    if (stack_bytes())
        pthread_attr_setstacksize(&settings, stack_bytes());
    pthread_mutex_lock(&gate);
    int started = 0;
    for (; threads && started < wanted; started++) {
        threads[started].gate = &gate;
        if (pthread_create(&threads[started].handle, &settings, wait_at_gate, &threads[started]))
            break;
    }
    pthread_mutex_unlock(&gate);
    for (int k = 0; k < started; k++)
        see_off(&threads[k]);
    pthread_attr_destroy(&settings);
    free(threads);
    return started;
}

int threads_obtainable(int wanted) {
    static pthread_once_t forks_guarded = PTHREAD_ONCE_INIT;
    pthread_once(&forks_guarded, guard_forks);
    if (wanted == 1 || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    /* Nested regions keep no pool. */
    if (omp_get_level() > 0)
        return 1 + try_threads(wanted - 1);
    int missing = wanted - 1 - pooled;
    pooled = missing > 0 ? pooled + try_threads(missing) : wanted - 1;
    return 1 + pooled;
}
