#include "solvers/ranking.h"
#include "toy.h"

#include <criterion/criterion.h>

static void last_digits(const void *context, span features, int *levels) {
    (void)context;
    for (int64_t j = features.begin; j < features.end; j++)
        levels[j - features.begin] = (int)(j % 10);
}

Test(ranking, takes_the_highest_levels_and_then_the_first_ties) {
    toy made = toy_make((toy_recipe){1, 4, 40, 0.5});
    for (int workers = 1; workers < 8; workers += 3) {
        toy_bench bench;
        toy_bench_open(&bench, &made, (toy_goal){1, false, 1}, NULL, workers);
        uint32_t picked[40];
        const uint32_t wanted[] = {8, 9, 18, 19, 29, 39};
        picking found =
            ranking_pick(&bench.task, (ranking){last_digits, NULL, 10, 0, 6, 40}, picked);
        cr_assert(found.count == 6 && found.level == 8);
        cr_assert_arr_eq(picked, wanted, sizeof wanted);
        cr_assert_eq(
            ranking_pick(&bench.task, (ranking){last_digits, NULL, 10, 7, 40, 40}, picked).count,
            12);
        cr_assert_eq(
            ranking_pick(&bench.task, (ranking){last_digits, NULL, 10, 0, 0, 40}, picked).count, 0);
        toy_bench_close(&bench);
    }
    toy_free(&made);
}
