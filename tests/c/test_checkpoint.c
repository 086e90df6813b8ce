/* Runs that are stopped and resumed, against those that never were. */
#include "io_support.h"
#include "toy_fit.h"

#include <math.h>
#include <unistd.h>

#define FILE_NAME "run.checkpoint"

TestSuite(checkpoint, .init = enter_scratch, .fini = leave_scratch);

/* Stops a run once it has told of so many epochs. */
static void count_down(const passel_progress *progress, void *context) {
    (void)progress;
    --*(int *)context;
}

static bool has_run_out(void *context) {
    return *(int *)context <= 0;
}

static passel_options completed(passel_options options) {
    options.c = options.c > 0 ? options.c : 5;
    options.tolerance = options.tolerance > 0 ? options.tolerance : 1e-6;
    options.intercept = options.deterministic = true;
    return options;
}

static toy toy_of(int classes) {
    return toy_make((toy_recipe){7, 300, 16, 0.4, .classes = classes});
}

static bool same_weights(const passel_model *a, const passel_model *b) {
    for (int64_t k = 0; k < model_weight_count(a); k++)
        if (a->weights[k] != b->weights[k])
            return false;
    return a->objective == b->objective && a->gap == b->gap;
}

/* Each run gets only a few epochs, and the first has its own number of workers. */
static passel_model *fit_in_pieces(const toy *made, const int threads[2], passel_options options,
                                   passel_report *report, int *runs) {
    int left = 0;
    options.checkpoint = FILE_NAME;
    options.on_progress = count_down;
    options.should_stop = has_run_out;
    options.progress_context = &left;
    unlink(FILE_NAME);
    for (*runs = 1;; ++*runs) {
        left = 2 + *runs;
        passel_model *model = toy_fit(made, threads[*runs > 1], &options, report);
        cr_assert_eq(report->checkpoint.resumed, *runs > 1);
        if (left > 0 && report->outcome != PASSEL_LIMIT_REACHED)
            return model;
        passel_model_free(model);
        cr_assert_lt(*runs, 200, "%s does not finish", report->rule);
    }
}

static const struct {
    int classes;
    passel_options options;
} JOBS[] = {
    {0, {.rule = "dual"}},
    {0, {.rule = "dual", .loss = "hinge", .tolerance = 1e-3}},
    {0, {.rule = "dual", .exchange = "sampled"}},
    {0, {.rule = "newton", .tolerance = 1e-12}},
    {0, {.rule = "newton", .loss = "hinge"}},
    {0, {.l1_ratio = 1, .tolerance = 1e-11}},
    {0, {.l1_ratio = 0.5, .loss = "hinge"}},
    {0, {.method = "sgd", .c = 0.1, .tolerance = 1e-4}},
    {0, {.method = "cyclades++", .c = 0.1, .tolerance = 1e-2}},
    {0, {.method = "admm", .tolerance = 1e-8}},
    {4, {.rule = "newton"}},
    {9, {.rule = "dual", .c = 1, .tolerance = 1e-4}},
    {9, {.rule = "dual", .c = 1, .loss = "squared-hinge", .tolerance = 1e-4}},
};

Test(checkpoint, a_run_in_pieces_gives_the_same_model) {
    for (size_t k = 0; k < COUNT_OF(JOBS); k++) {
        toy made = toy_of(JOBS[k].classes);
        passel_options options = completed(JOBS[k].options);
        passel_report whole, last;
        int runs = 0;
        passel_model *expected = toy_fit(&made, 3, &options, &whole);
        passel_model *model = fit_in_pieces(&made, (int[]){3, 3}, options, &last, &runs);
        cr_expect(runs > 1 && last.epochs == whole.epochs && same_weights(model, expected),
                  "job %zu: %d runs, %ld epochs for %ld", k, runs, last.epochs, whole.epochs);
        passel_model_free(expected);
        passel_model_free(model);
        toy_free(&made);
    }
}

static void check_other_workers(int classes, passel_options options) {
    toy made = toy_of(classes);
    passel_report whole, last, again;
    int runs = 0;
    passel_model_free(toy_fit(&made, 3, &options, &whole));
    passel_model_free(fit_in_pieces(&made, (int[]){2, 3}, options, &last, &runs));
    cr_expect(last.outcome == PASSEL_CONVERGED && last.epochs <= 2 * whole.epochs + 5,
              "%s, %s, %s: %ld epochs for %ld", last.rule, last.exchange, options.loss, last.epochs,
              whole.epochs);
    options.checkpoint = FILE_NAME;
    toy_check_fit(&made, 1, &options, &again);
    cr_expect(again.gap == last.gap && again.epochs == last.epochs);
    toy_free(&made);
}

Test(checkpoint, other_workers_finish_with_a_true_gap_and_then_have_nothing_to_do) {
    for (size_t k = 0; k < COUNT_OF(JOBS); k++)
        check_other_workers(JOBS[k].classes, completed(JOBS[k].options));
    check_other_workers(0, completed((passel_options){.exchange = "neighbours"}));
    check_other_workers(0,
                        completed((passel_options){.method = "dsm", .c = 0.1, .tolerance = 1e-2}));
}

Test(checkpoint, the_limits_and_the_tolerance_may_change) {
    for (int classes = 0; classes < 10; classes += 9) {
        toy made = toy_of(classes);
        passel_options options = completed((passel_options){.rule = "dual", .tolerance = 1e-3});
        options.checkpoint = classes ? "many" : "two";
        passel_report report;
        const int64_t limits[] = {2, 2, 4, 4}, threads[] = {2, 2, 2, 1};
        for (int k = 0; k < 4; k++) {
            options.max_epochs = limits[k];
            toy_check_fit(&made, (int)threads[k], &options, &report);
            cr_assert_eq(report.epochs, limits[k] * max_of(1, classes));
            cr_assert_eq(report.outcome, PASSEL_LIMIT_REACHED);
        }
        options.max_epochs = 0;
        for (int k = 0; k < 2; k++) {
            options.tolerance /= 30;
            toy_check_fit(&made, 2, &options, &report);
            cr_assert(report.outcome == PASSEL_CONVERGED && report.gap <= options.tolerance);
        }
        toy_free(&made);
    }
}

/* These two make the next look fall within an epoch, and outlast that epoch's grace. */
static void count_down_slowly(const passel_progress *progress, void *context) {
    count_down(progress, context);
    if (*(int *)context == 0)
        usleep(20000);
}

static bool has_run_out_long_ago(void *context) {
    if (has_run_out(context))
        usleep(260000);
    return has_run_out(context);
}

static void check_cut(int classes, passel_options options) {
    toy made = toy_of(classes);
    passel_report report;
    passel_model *expected = toy_fit(&made, 1, &options, &report);
    int left = 2;
    options.checkpoint = FILE_NAME;
    passel_options stopped = options;
    stopped.on_progress = count_down_slowly;
    stopped.should_stop = has_run_out_long_ago;
    stopped.progress_context = &left;
    unlink(FILE_NAME);
    toy_check_fit(&made, 1, &stopped, &report);
    cr_assert_eq(report.outcome, PASSEL_LIMIT_REACHED);
    passel_model *model = toy_fit(&made, 1, &options, &report);
    cr_assert_eq(report.outcome, PASSEL_CONVERGED);
    cr_assert(options.deterministic ? same_weights(model, expected) : report.checkpoint.resumed);
    passel_model_free(expected);
    passel_model_free(model);
    toy_free(&made);
}

Test(checkpoint, an_epoch_that_is_cut_leaves_a_true_gap_and_a_way_on) {
    check_cut(0, completed((passel_options){.rule = "dual"}));
    const passel_options loose[] = {{.rule = "dual", .c = 1, .tolerance = 1e-4},
                                    {.method = "cyclades", .c = 0.1, .tolerance = 1e-3},
                                    {.method = "admm"}};
    for (size_t k = 0; k < COUNT_OF(loose); k++) {
        passel_options options = completed(loose[k]);
        options.deterministic = false;
        check_cut(k == 0 ? 9 : 0, options);
    }
}

static passel_validation *search(const toy *made, const passel_options *options,
                                 passel_model **model) {
    passel_error error;
    passel_machine *machine = NULL;
    passel_validation *found = NULL;
    bool failed =
        passel_machine_open(NULL, 2, &machine, &error) ||
        passel_cross_validate(machine, &made->data, options,
                              &(passel_cv_options){.folds = 2, .c_count = 4, .first_c = 0.25},
                              &found, model, &error);
    cr_assert(!failed, "%s", error.message);
    passel_machine_free(machine);
    return found;
}

static void check_search(int classes, passel_options options) {
    toy made = toy_of(classes);
    passel_model *expected = NULL, *model = NULL;
    passel_validation *whole = search(&made, &options, &expected), *found = NULL;
    int left = 0, runs = 0;
    options.checkpoint = FILE_NAME;
    options.on_progress = count_down;
    options.should_stop = has_run_out;
    options.progress_context = &left;
    unlink(FILE_NAME);
    while (left <= 0 && ++runs < 200) {
        passel_validation_free(found);
        passel_model_free(model);
        left = 3 + runs;
        found = search(&made, &options, &model);
    }
    cr_assert(runs > 2 && !found->cut_short && found->step_count == 4, "%d runs", runs);
    for (int k = 0; k < 4; k++)
        cr_assert(found->steps[k].mean == whole->steps[k].mean &&
                  found->steps[k].worst_gap == whole->steps[k].worst_gap);
    cr_assert(found->best == whole->best && same_weights(model, expected));
    passel_validation_free(whole);
    passel_validation_free(found);
    passel_model_free(expected);
    passel_model_free(model);
    toy_free(&made);
}

Test(checkpoint, a_search_in_pieces_gives_the_same_scores_and_model) {
    check_search(0, completed((passel_options){.rule = "dual", .tolerance = 1e-4}));
    check_search(3, completed((passel_options){.l1_ratio = 1}));
}

static bool is_refused(const passel_machine *machine, const toy *made,
                       const passel_options *options) {
    passel_model *model = NULL;
    passel_error error;
    passel_status status =
        passel_train(machine, &made->data, options, &model, &(passel_report){0}, &error);
    passel_model_free(model);
    return status == PASSEL_BAD_DATA && strstr(error.message, FILE_NAME) == error.message;
}

Test(checkpoint, any_cut_and_any_flipped_bit_is_refused) {
    toy made = toy_from_dense(2, 1, (float[]){1, -2}, (double[]){1, -1});
    passel_options options = completed((passel_options){.rule = "dual", .max_epochs = 1});
    options.checkpoint = FILE_NAME;
    passel_machine *machine = NULL;
    cr_assert(!passel_machine_open(NULL, 1, &machine, &(passel_error){0}));
    cr_assert(!is_refused(machine, &made, &options));
    size_t size = 0;
    char *bytes = get_bytes(FILE_NAME, &size);
    FILE *file = fopen(FILE_NAME, "r+");
    for (size_t bit = 0; bit < 8 * size; bit++) {
        off_t at = (off_t)(bit / 8);
        bool refused =
            pwrite(fileno(file), &(char){(char)(bytes[at] ^ 1 << bit % 8)}, 1, at) == 1 &&
            is_refused(machine, &made, &options);
        if (!refused || pwrite(fileno(file), bytes + at, 1, at) != 1)
            cr_assert_fail("bit %zu", bit);
    }
    cr_assert(!is_refused(machine, &made, &options));
    for (off_t length = (off_t)size + 1; length >= 0; length--)
        if (ftruncate(fileno(file), length) != 0 ||
            is_refused(machine, &made, &options) != (length != (off_t)size))
            cr_assert_fail("length %ld", length);
    fclose(file);
    free(bytes);
    passel_machine_free(machine);
    toy_free(&made);
}
