#include "base/arena.h"
#include "base/blas.h"
#include "solvers/triangle.h"

#include <criterion/criterion.h>
#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

/* The matrix min(i, j) + 1 has a factor of ones. */
static bool factors_to_ones(int order, int threads, double last_entry) {
    passel_error error;
    passel_machine *machine = NULL;
    team workers;
    cr_assert(!passel_machine_open(NULL, threads, &machine, &error) &&
              !team_start(&workers, machine, &error));
    arena memory = {0};
    double *entries = ARENA_ARRAY(&memory, double, (int64_t)order *order);
    for (int j = 0; j < order; j++)
        for (int i = 0; i < order; i++)
            entries[j * order + i] = i < j ? -7 : j + 1;
    entries[order * order - 1] = last_entry;
    bool definite = triangle_factor(&workers, (triangle){entries, order, order});
    int wrong = 0;
    for (int j = 0; j < order && definite; j++)
        for (int i = 0; i < order; i++)
            wrong += fabs(entries[j * order + i] - (i < j ? -7 : 1)) > 1e-10;
    cr_assert_eq(wrong, 0);
    arena_release(&memory);
    team_stop(&workers);
    passel_machine_free(machine);
    return definite;
}

Test(triangle, factors_on_any_number_of_workers_and_spares_the_upper_half) {
    const int orders[] = {1, 127, 128, 193, 400};
    for (size_t k = 0; k < COUNT_OF(orders); k++)
        for (int threads = 1; threads < 30; threads *= 3) {
            cr_assert(factors_to_ones(orders[k], threads, orders[k]));
            cr_assert(!factors_to_ones(orders[k], threads, orders[k] - 1.5));
            cr_assert(!factors_to_ones(orders[k], threads, NAN));
        }
}

void *blas_memory_alloc(int position);
void blas_memory_free(void *buffer);

static _Atomic int most_callers;

/* Holds a buffer as a call would, for long enough that all the callers overlap. */
static void *call_blas(void *callers) {
    blas_enter();
    int now = atomic_fetch_add((_Atomic int *)callers, 1) + 1;
    for (int most = most_callers; now > most;)
        atomic_compare_exchange_weak(&most_callers, &most, now);
    void *buffer = blas_memory_alloc(0);
    usleep(50000);
    blas_memory_free(buffer);
    atomic_fetch_sub((_Atomic int *)callers, 1);
    blas_leave();
    return buffer;
}

Test(triangle, more_callers_than_openblas_has_buffers_take_turns) {
    enum { CALLERS = 300 };
    pthread_t threads[CALLERS];
    _Atomic int callers = 0;
    cr_assert(blas_reserve(CALLERS));
    for (int k = 0; k < CALLERS; k++)
        cr_assert_eq(pthread_create(&threads[k], NULL, call_blas, &callers), 0);
    for (int k = 0; k < CALLERS; k++) {
        void *buffer = NULL;
        cr_assert(pthread_join(threads[k], &buffer) == 0 && buffer);
    }
    cr_assert(most_callers > 1 && most_callers < CALLERS);
}
