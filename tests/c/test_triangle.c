#include "base/arena.h"
#include "solvers/triangle.h"

#include <criterion/criterion.h>
#include <math.h>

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
        }
}
