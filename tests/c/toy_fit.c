#include "toy_fit.h"

#include "io/model.h"

#include <criterion/criterion.h>
#include <math.h>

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
