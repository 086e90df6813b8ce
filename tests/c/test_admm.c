/* The admm rule in one process, and the group generator. */
#include "base/random.h"
#include "io/model.h"
#include "ranks/generator.h"
#include "toy_fit.h"

#include <criterion/criterion.h>

static passel_options options_for(loss_kind loss, double l1_ratio, bool intercept) {
    passel_options options = passel_default_options();
    options.method = "admm";
    options.loss = LOSSES[loss].name;
    options.l1_ratio = l1_ratio;
    options.intercept = intercept;
    options.tolerance = loss == LOSS_HINGE ? 1e-3 : 1e-8;
    options.deterministic = true;
    return options;
}

static toy_recipe recipe_for(loss_kind loss, int seed) {
    return (toy_recipe){
        seed, 40 + 5 * seed,         4 + seed % 9,
        0.5,  .ones = seed % 5 == 0, .classes = loss == LOSS_SQUARED || seed == 6 ? 3 : 0};
}

Test(admm, reaches_the_reference_optimum) {
    double weights[200];
    for (size_t i = 0; i < COUNT_OF(weights); i++)
        weights[i] = (double)(i % 4) / 2;
    for (loss_kind loss = 0; loss < LOSS_COUNT; loss++)
        for (int seed = 0; seed < 12; seed++) {
            passel_options options = options_for(loss, seed % 3 / 2.0, seed % 2);
            options.c = seed % 4 == 0 ? 0.05 : 1;
            options.row_weights = seed >= 8 ? weights : NULL;
            options.replicas = seed == 7 ? 2 : 0;
            options.rounds = seed == 5;
            toy_check_converges(recipe_for(loss, seed), 1 + seed % 4, options);
        }
}

Test(admm, has_exactly_the_zeros_of_the_optimum) {
    toy made = toy_make((toy_recipe){3, 120, 30, 0.3});
    passel_options options = options_for(LOSS_LOGISTIC, 1, true);
    options.c = 0.5;
    passel_report report;
    passel_model *model = toy_fit(&made, 3, &options, &report);
    double optimum[TOY_MAX_FEATURES + 1];
    toy_optimum(&made, (toy_goal){options.c, true, 1, LOSS_LOGISTIC, NULL, 1}, optimum);
    int zeros = 0;
    for (int j = 0; j < 30; j++) {
        cr_assert_eq(model_vector(model, 0)[j] == 0, fabs(optimum[j]) < 1e-7, "feature %d", j);
        zeros += model_vector(model, 0)[j] == 0;
    }
    cr_assert(zeros > 0 && zeros < 30);
    passel_model_free(model);
    toy_free(&made);
}

Test(admm, a_warm_start_saves_epochs) {
    toy made = toy_make(recipe_for(LOSS_LOGISTIC, 7));
    passel_options options = options_for(LOSS_LOGISTIC, 0.5, true);
    passel_report cold, warm;
    passel_model *model = toy_fit(&made, 3, &options, &cold);
    options.initial = model;
    toy_check_fit(&made, 3, &options, &warm);
    cr_assert(warm.outcome == PASSEL_CONVERGED && warm.epochs < cold.epochs);
    passel_model_free(model);
    toy_free(&made);
}

Test(admm, keeps_an_honest_gap_where_it_cannot_converge) {
    toy_recipe recipe = recipe_for(LOSS_LOGISTIC, 2);
    recipe.big_column = 1.7e9;
    toy made = toy_make(recipe);
    passel_options options = options_for(LOSS_LOGISTIC, 1, true);
    passel_report report;
    toy_check_fit(&made, 2, &options, &report);
    cr_assert_eq(report.outcome, PASSEL_STALLED);
    toy_free(&made);
}

enum { PARTIES = 7, ROUNDS = 12 };

/* Party 0 is far slower than the rest. Returns how many of the stretch's groups lacked it. */
static int run_stretch(generator *groups, random_stream *stream) {
    bool waiting[PARTIES] = {0}, chosen[PARTIES];
    int missed[PARTIES] = {0}, turns = 0, size = 0, without_slow = 0;
    for (generator_begin(groups, ROUNDS); !generator_is_done(groups);) {
        int party = (int)(random_unit(stream) * PARTIES);
        if (waiting[party] || (party == 0 && random_unit(stream) < 0.97))
            continue;
        waiting[party] = true;
        generator_report(groups, party);
        if (!generator_form(groups, chosen))
            continue;
        size = 0;
        for (int k = 0; k < PARTIES; k++) {
            cr_assert_eq(chosen[k], waiting[k]);
            missed[k] = chosen[k] ? 0 : missed[k] + 1;
            cr_assert_leq(missed[k], groups->staleness);
            size += chosen[k];
            waiting[k] = false;
        }
        cr_assert_geq(size, groups->least);
        turns += size;
        without_slow += !chosen[0];
    }
    cr_assert_eq(size, PARTIES);
    cr_assert(turns >= ROUNDS * PARTIES && turns <= (ROUNDS + 1) * PARTIES);
    return without_slow;
}

Test(generator, bounds_staleness_and_flushes_the_last_group) {
    random_stream stream = random_open(1, 0);
    for (int least = 1; least <= PARTIES + 1; least++) {
        arena memory = {0};
        generator groups = generator_start(PARTIES, least, 1 + least % 5, &memory);
        cr_assert(!memory.failed);
        for (int stretch = 0; stretch < 3; stretch++)
            cr_assert_eq(run_stretch(&groups, &stream) > 0, least < PARTIES);
        arena_release(&memory);
    }
}
