/* Classes that share their passes. On problems this small that takes asking for the dual rule. */
#include "io/model.h"
#include "toy_fit.h"

#include <criterion/criterion.h>
#include <math.h>

enum { ROWS = 240, MOST_CLASSES = 70 };

typedef struct {
    int asked, stop_at;
    bool shared; /* a second class began before the first was done */
    int64_t epochs[MOST_CLASSES];
    double gap[MOST_CLASSES], objective[MOST_CLASSES];
} watcher;

static void watch(const passel_progress *progress, void *context) {
    watcher *seen = context;
    int k = (int)progress->label;
    seen->shared |= k == 0 && progress->epoch == 2 && seen->epochs[1] == 1;
    cr_assert_eq(progress->epoch, ++seen->epochs[k]);
    seen->gap[k] = progress->proven ? progress->gap : NAN;
    seen->objective[k] = progress->objective;
}

static bool stop_when_due(void *context) {
    watcher *seen = context;
    return ++seen->asked == seen->stop_at;
}

static passel_options watched(watcher *seen) {
    passel_options options = passel_default_options();
    options.rule = "dual";
    options.on_progress = watch;
    options.should_stop = stop_when_due;
    options.progress_context = seen;
    return options;
}

static toy toy_of(int classes, uint64_t seed) {
    return toy_make((toy_recipe){seed, ROWS, 12, 0.4, .ones = seed % 2, .classes = classes});
}

/* On the hinge, the dual rule by itself is slow to prove a class that no feature tells. Here each
 * class has two features that tell it, in most of its rows. */
static toy marked_toy(int classes) {
    enum { FEATURES = 8 };
    float values[ROWS][FEATURES] = {0};
    double labels[ROWS];
    for (int i = 0; i < ROWS; i++) {
        int told = (i + (i % 11 == 0)) % classes;
        labels[i] = i % classes;
        values[i][told % FEATURES] = 2 + sinf((float)i) / 4;
        values[i][(told + 1 + told / FEATURES) % FEATURES] = 2;
    }
    return toy_from_dense(ROWS, FEATURES, values[0], labels);
}

/* Each class's last report must be a true proof of the weights that it got. */
static void check_classes(const toy *made, const passel_options *options, passel_model *model,
                          double tolerance) {
    const watcher *seen = options->progress_context;
    cr_assert(seen->shared);
    for (int k = 0; k < model->vector_count; k++) {
        toy_goal goal = {options->c, options->intercept, k, model->loss, options->row_weights};
        long double objective = toy_objective(made, goal, model_vector(model, k));
        cr_assert(fabsl(seen->objective[k] / objective - 1) < 1e-12, "class %d", k);
        cr_assert(seen->gap[k] >= 1 - toy_optimum(made, goal, NULL) / objective, "class %d", k);
        cr_assert(seen->gap[k] <= tolerance, "%s, C %g, class %d: gap %g after %d epochs",
                  options->loss, options->c, k, seen->gap[k], (int)seen->epochs[k]);
    }
    passel_model_free(model);
}

static passel_report check_converges(const toy *made, int threads, passel_options options) {
    passel_report report;
    *(watcher *)options.progress_context = (watcher){0};
    check_classes(made, &options, toy_fit(made, threads, &options, &report), options.tolerance);
    cr_assert_eq(report.outcome, PASSEL_CONVERGED);
    return report;
}

Test(bundles, every_class_is_proven_under_any_loss_weights_and_workers) {
    static const int CLASSES[] = {7, 3, 13, 9, 5}, THREADS[] = {1, 2, 3, 8};
    double weights[ROWS];
    for (int i = 0; i < ROWS; i++)
        weights[i] = i < 20 ? 1 : 0.7 * (i % 4);
    for (int seed = 0; seed < 12; seed++) {
        int classes = CLASSES[seed % 5] + 11 * (seed % 3 != LOSS_LOGISTIC);
        toy made = seed % 3 == LOSS_HINGE ? marked_toy(classes) : toy_of(classes, seed);
        passel_options options = watched(&(watcher){0});
        options.loss = LOSSES[seed % 3].name;
        options.c = seed < 6 ? 0.1 : 2;
        options.tolerance = seed % 3 == LOSS_HINGE ? 2e-2 : 1e-6;
        options.intercept = seed / 2 % 2;
        options.row_weights = seed % 5 < 2 ? weights : NULL;
        check_converges(&made, THREADS[seed % 4], options);
        toy_free(&made);
    }
}

Test(bundles, waves_take_few_passes_and_agree_with_lone_classes) {
    toy made = toy_of(MOST_CLASSES, 1);
    passel_options options = watched(&(watcher){0});
    options.tolerance = 1e-7;
    passel_report shared = check_converges(&made, 1, options), alone;
    options.replicas = 1;
    *(watcher *)options.progress_context = (watcher){0};
    passel_model_free(toy_fit(&made, 1, &options, &alone));
    cr_assert(fabs(shared.objective / alone.objective - 1) < 1e-7);
    cr_assert(shared.passes < alone.passes / 5, "%g against %g", shared.passes, alone.passes);
    toy_free(&made);
}

Test(bundles, a_warm_start_saves_epochs_and_may_lack_classes) {
    toy made = toy_of(9, 2), fewer = toy_of(4, 2);
    for (int threads = 1; threads <= 4; threads += 3) {
        passel_options options = watched(&(watcher){0});
        options.tolerance = 1e-8;
        passel_report cold;
        passel_model *solved = toy_fit(&made, threads, &options, &cold);
        options.on_progress = NULL;
        passel_model *other = toy_fit(&fewer, threads, &options, &(passel_report){0});
        options.on_progress = watch;
        options.initial = other;
        check_converges(&made, threads, options);
        options.initial = solved;
        options.tolerance = 1e-10;
        cr_assert(check_converges(&made, threads, options).epochs < cold.epochs);
        passel_model_free(solved);
        passel_model_free(other);
    }
    toy_free(&made);
    toy_free(&fewer);
}

Test(bundles, limits_end_every_class_with_a_true_gap) {
    toy made = toy_of(MOST_CLASSES, 4);
    passel_options options = watched(&(watcher){0});
    options.max_epochs = 2;
    options.tolerance = 1e-9;
    passel_report report;
    check_classes(&made, &options, toy_fit(&made, 2, &options, &report), 1);
    cr_assert(report.outcome == PASSEL_LIMIT_REACHED && report.epochs == 2L * MOST_CLASSES);

    options = watched(&(watcher){.stop_at = 2});
    toy_check_fit(&made, 1, &options, &report);
    cr_assert(report.outcome == PASSEL_LIMIT_REACHED && report.epochs < MOST_CLASSES);
    toy_free(&made);
}

Test(bundles, a_deterministic_run_repeats) {
    toy made = toy_of(11, 6);
    passel_options options = passel_default_options();
    options.rule = "dual";
    options.deterministic = true;
    passel_model *first = toy_fit(&made, 6, &options, &(passel_report){0});
    passel_model *second = toy_fit(&made, 6, &options, &(passel_report){0});
    cr_assert_arr_eq(first->weights, second->weights, 11 * (12 + 1) * sizeof(double));
    passel_model_free(first);
    passel_model_free(second);
    toy_free(&made);
}

/* float32 cannot reach this tolerance. */
Test(bundles, classes_that_stall_finish_by_newtons_method) {
    toy made = toy_make((toy_recipe){3, 3000, 12, 0.3, .classes = 30});
    passel_options options = watched(&(watcher){0});
    options.rule = NULL;
    options.c = 0.05;
    options.tolerance = 1e-13;
    cr_assert_str_eq(check_converges(&made, 1, options).rule, "newton");
    toy_free(&made);
}
