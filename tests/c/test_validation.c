/* Cross-validation, scoring and LIBLINEAR's format, through the public calls. */
#include "io_support.h"

#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ROWS = 400, WIDTH = 6, FOLDS = 3, STEPS = 4 };

static passel_error error;
static passel_machine *machine;
static passel_data *data;

static void set_up(void) {
    enter_scratch();
    cr_assert(!passel_machine_open(NULL, 3, &machine, &error));
}

static void tear_down(void) {
    passel_data_free(data);
    passel_machine_free(machine);
    leave_scratch();
}

TestSuite(validation, .init = set_up, .fini = tear_down);

/* Row i is written `copies[i]` times, or once. Feature k + 1 leans towards class k. */
static void write_rows(const char *path, int classes, const double *copies) {
    FILE *file = fopen(path, "w");
    cr_assert(file);
    for (int i = 0; i < ROWS; i++)
        for (int copy = 0; copy < (copies ? copies[i] : 1); copy++) {
            random_stream random = random_open(7, i);
            int label = (int)random_below(&random, classes);
            fprintf(file, "%d", label);
            for (int j = 0; j < WIDTH; j++)
                fprintf(file, " %d:%d", j + 1, (int)random_below(&random, 4) + (j == label));
            fputc('\n', file);
        }
    cr_assert(!fclose(file));
}

static void read_rows(int classes) {
    passel_data_free(data);
    write_rows("rows", classes, NULL);
    cr_assert(!passel_data_read(machine, "rows", &data, &error));
}

static void check_metrics_agree(passel_scores found, passel_scores expected) {
    const double pairs[][2] = {{found.accuracy, expected.accuracy},
                               {found.auc, expected.auc},
                               {found.majority_rate, expected.majority_rate},
                               {found.log_loss, expected.log_loss},
                               {found.rmse, expected.rmse},
                               {found.r2, expected.r2}};
    cr_assert(!isnan(found.accuracy) || !isnan(found.r2));
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        cr_assert(isnan(pairs[i][1]) ? isnan(pairs[i][0]) : fabs(pairs[i][0] - pairs[i][1]) < 1e-12,
                  "metric %zu", i);
}

static void check_weights_are_repeats(const char *loss, int classes) {
    double copies[ROWS];
    for (int i = 0; i < ROWS; i++)
        copies[i] = i % 5 % 3;
    read_rows(classes);
    write_rows("repeated", classes, copies);
    passel_options options = passel_default_options();
    options.loss = loss;
    passel_model *model = NULL, *imported = NULL;
    passel_scores weighted, repeated;
    cr_assert(!passel_train(machine, data, &options, &model, &(passel_report){0}, &error));
    cr_assert(!passel_score(machine, model, data, copies, &weighted, &error));
    cr_assert(!passel_model_export_liblinear(model, "exported", &error));
    cr_assert(!passel_model_load("exported", &imported, &error), "%s", error.message);
    cr_assert(!passel_predict_file(machine, imported, "repeated", NULL, false, &repeated, &error));
    check_metrics_agree(weighted, repeated);
    copies[1] = -1;
    cr_assert_eq(passel_score(machine, model, data, copies, &weighted, &error), PASSEL_BAD_USAGE);
    passel_model_free(model);
    passel_model_free(imported);
}

Test(validation, a_weight_scores_as_repeated_rows_do) {
    check_weights_are_repeats("logistic", 2);
    check_weights_are_repeats("logistic", 4);
    check_weights_are_repeats("squared-hinge", 3);
    check_weights_are_repeats("squared", 5);
}

typedef struct {
    int32_t folds[ROWS];
    int fits, failing_fit, stopping_fit;
} watcher;

static passel_status watch_fit(const passel_cv_fit *fit, void *context, passel_error *failure) {
    watcher *watch = context;
    cr_assert(fit->fold == watch->fits % FOLDS && fit->step == watch->fits / FOLDS);
    double held_out[ROWS];
    for (int i = 0; i < ROWS; i++)
        held_out[i] = watch->folds[i] == fit->fold;
    passel_scores scores;
    cr_assert(!passel_score(machine, fit->model, data, held_out, &scores, failure));
    cr_assert_float_eq(fit->score, scores.auc, 1e-12);
    return ++watch->fits == watch->failing_fit ? failure->status = PASSEL_IO_FAILED : PASSEL_OK;
}

static bool should_stop(void *context) {
    const watcher *watch = context;
    return watch->fits == watch->stopping_fit;
}

static passel_status search(watcher *watch, passel_validation **found, passel_model **model) {
    for (int i = 0; i < ROWS; i++)
        watch->folds[i] = i % (FOLDS + 1) - 1;
    passel_options options = passel_default_options();
    options.rule = "dual";
    options.should_stop = watch->stopping_fit ? should_stop : NULL;
    options.progress_context = watch;
    passel_cv_options plan = {.fold_of_row = watch->folds,
                              .c_count = STEPS,
                              .metric = "auc",
                              .on_fit = watch_fit,
                              .context = watch};
    read_rows(2);
    return passel_cross_validate(machine, data, &options, &plan, found, model, &error);
}

Test(validation, the_caller_sees_every_fit) {
    watcher watch = {0};
    passel_validation *found = NULL;
    passel_model *model = NULL;
    cr_assert(!search(&watch, &found, &model), "%s", error.message);
    cr_assert(watch.fits == FOLDS * STEPS && found->outcome == PASSEL_CONVERGED);
    cr_assert(passel_model_describe(model).c == found->steps[found->best].c);
    passel_validation_free(found);
    passel_model_free(model);
}

Test(validation, the_caller_can_stop_or_fail_the_search) {
    watcher stopping = {.stopping_fit = 2 * FOLDS + 1}, failing = {.failing_fit = FOLDS + 1};
    passel_validation *found = NULL;
    cr_assert(!search(&stopping, &found, NULL));
    cr_assert(found->cut_short && found->step_count == 2 && found->outcome == PASSEL_LIMIT_REACHED);
    passel_validation_free(found);
    cr_assert_eq(search(&failing, &found, NULL), PASSEL_IO_FAILED);
    cr_assert(!found && failing.fits == FOLDS + 1);
}

Test(validation, drawn_folds_serve_many_classes) {
    read_rows(4);
    passel_options options = passel_default_options();
    options.balanced = true;
    passel_validation *found = NULL;
    cr_assert(!passel_cross_validate(machine, data, &options, &(passel_cv_options){0}, &found, NULL,
                                     &error));
    cr_assert(found->folds == 5 && found->step_count >= 10 && found->worst_gap <= 1e-4);
    cr_assert(found->steps[found->best].mean > 0.4);
    passel_validation_free(found);
}
