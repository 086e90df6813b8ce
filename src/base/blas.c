#include "base/blas.h"

#include "base/numbers.h"

#include <cblas.h>
#include <lapacke.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* OpenBLAS exports these, but has no header for them. */
void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

enum { LEAST_POOL = 50, MOST_BUFFERS = 1024 };

/* Like the pool that they describe, these belong to the process. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_ended = PTHREAD_COND_INITIALIZER;
static int mapped, in_use;

/* The threads that held the lock or a turn do not live on in a child. */
static void reset_in_child(void) {
    pthread_mutex_init(&lock, NULL);
    pthread_cond_init(&turn_ended, NULL);
    in_use = 0;
}

static void guard_forks(void) {
    pthread_atfork(NULL, NULL, reset_in_child);
}

/* OpenBLAS keeps one for each thread of its own. */
static int buffers_to_spare(void) {
    static const char KEY[] = "MAX_THREADS=";
    const char *stated = strstr(openblas_get_config(), KEY);
    int64_t built_for = stated ? strtol(stated + strlen(KEY), NULL, 10) : 1;
    int64_t spare = max_of(LEAST_POOL, 2 * built_for) - openblas_get_num_threads();
    return (int)min_of(MOST_BUFFERS, max_of(1, spare));
}

/* Under a cap, the buffers after the first take no more than half of the room. */
static void fill_pool(int wanted) {
    void *held[MOST_BUFFERS];
    int count = 0;
    while (count < wanted && (count < mapped || blas_has_room(count + 1)))
        held[count++] = blas_memory_alloc(0);
    mapped = (int)max_of(mapped, count);
    while (count > 0)
        blas_memory_free(held[--count]);
}

bool blas_reserve(int threads) {
    static pthread_once_t forks_guarded = PTHREAD_ONCE_INIT;
    pthread_once(&forks_guarded, guard_forks);
    pthread_mutex_lock(&lock);
    /* Buffers that are lent out meanwhile would make the pool grow unchecked. */
    if (mapped < threads && (in_use == 0 || mapped == 0))
        fill_pool((int)min_of(threads, buffers_to_spare()));
    bool ready = mapped > 0;
    pthread_mutex_unlock(&lock);
    return ready;
}

void blas_enter(void) {
    pthread_mutex_lock(&lock);
    while (in_use >= max_of(1, mapped))
        pthread_cond_wait(&turn_ended, &lock);
    in_use++;
    pthread_mutex_unlock(&lock);
}

void blas_leave(void) {
    pthread_mutex_lock(&lock);
    in_use--;
    pthread_cond_signal(&turn_ended);
    pthread_mutex_unlock(&lock);
}

/* Unlike LAPACK, OpenBLAS lets a NaN pivot through; it then reaches the last one. */
bool blas_factor(int order, double *matrix, int stride) {
    return order == 0 || (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', order, matrix, stride) == 0 &&
                          isfinite(matrix[(order - 1) * (stride + 1L)]));
}
