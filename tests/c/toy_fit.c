#include "toy_fit.h"

#include "base/random.h"
#include "io/model.h"

#include <criterion/criterion.h>
#include <math.h>

passel_options toy_options(loss_kind loss, double l1_ratio, double c, bool intercept) {
    passel_options options = passel_default_options();
    options.loss = LOSSES[loss].name;
    options.l1_ratio = l1_ratio;
    options.c = c;
    options.intercept = intercept;
    options.tolerance = loss != LOSS_HINGE ? 1e-8 : l1_ratio > 0 ? 1e-5 : 1e-6;
    options.deterministic = true;
    return options;
}

toy_recipe toy_recipe_for(loss_kind loss, int seed) {
    return (toy_recipe){seed, 12 + 5 * (seed % 29),  2 + seed % 13,
                        0.5,  .ones = seed % 7 == 0, .classes = loss == LOSS_SQUARED ? 7 : 0};
}

void toy_draw_weights(int seed, double weights[TOY_MOST_WEIGHTS]) {
    random_stream stream = random_open(seed, 1);
    for (int i = 0; i < TOY_MOST_WEIGHTS; i++)
        weights[i] = i % 7 == 6 ? 0 : 3 * random_unit(&stream);
}

passel_model *toy_fit(const toy *made, int threads, const passel_options *options,
                      passel_report *report) {
    passel_error error;
    passel_machine *machine = NULL;
    passel_model *model = NULL;
    bool failed = passel_machine_open(NULL, threads, &machine, &error) ||
                  passel_train(machine, &made->data, options, &model, report, &error);
    cr_assert(!failed, "%s", error.message);
    passel_machine_free(machine);
    return model;
}

double toy_check_fit(const toy *made, int threads, const passel_options *options,
                     passel_report *report) {
    passel_model *model = toy_fit(made, threads, options, report);
    long double objective = 0, optimum = 0;
    for (int64_t k = 0; k < model->vector_count; k++) {
        double positive = model->class_count ? model->labels[model_class_of(model, k)] : 0;
        toy_goal goal = {options->c,  options->intercept,   positive,
                         model->loss, options->row_weights, options->l1_ratio};
        objective += toy_objective(made, goal, model_vector(model, k));
        optimum += toy_optimum(made, goal, NULL);
        cr_assert(options->intercept || model_vector(model, k)[model->features->count] == 0);
    }
    passel_model_free(model);
    cr_assert(fabsl(report->objective / objective - 1) < 1e-12);
    cr_assert(report->gap >= 1 - optimum / objective, "gap %g", report->gap);
    return (double)(1 - optimum / objective);
}

void toy_check_converges(toy_recipe recipe, int threads, passel_options options) {
    toy made = toy_make(recipe);
    passel_report report;
    toy_check_fit(&made, threads, &options, &report);
    cr_assert(report.outcome == PASSEL_CONVERGED && report.gap <= options.tolerance,
              "seed %d, C %g, %s, %s, %s: gap %g", (int)recipe.seed, options.c, report.rule,
              report.schedule, report.exchange, report.gap);
    toy_free(&made);
}
