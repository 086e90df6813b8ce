/* Row and class weights, warm starts, and stopping on request. */
#include "io/model.h"
#include "toy_fit.h"

#include <criterion/criterion.h>

/* More rows than merged_rows.h joins, which would make weights and repeats one problem. */
enum { ROWS = 260, FEATURES = 5, MOST_REPEATS = 3 };

/* Row i of a fixed toy, `repeats[i]` times over. */
static toy repeated(int classes, const double *repeats) {
    toy once = toy_make((toy_recipe){3, ROWS, FEATURES, 1, .classes = classes});
    float values[ROWS * MOST_REPEATS * FEATURES];
    double labels[ROWS * MOST_REPEATS];
    int64_t rows = 0;
    for (int64_t i = 0; i < ROWS; i++)
        for (int k = 0; k < (repeats ? repeats[i] : 1); k++) {
            memcpy(values + rows * FEATURES, once.data.rows.value + i * FEATURES,
                   FEATURES * sizeof *values);
            labels[rows++] = once.data.label[i];
        }
    toy_free(&once);
    return toy_from_dense((int)rows, FEATURES, values, labels);
}

static passel_options tight_options(void) {
    passel_options options = passel_default_options();
    options.tolerance = 1e-7;
    options.deterministic = true;
    return options;
}

static passel_report report_of(const toy *made, passel_options options) {
    passel_report report;
    passel_model_free(toy_fit(made, 2, &options, &report));
    return report;
}

static void check_same_optimum(passel_report one, passel_report other) {
    cr_assert(one.outcome == PASSEL_CONVERGED && other.outcome == PASSEL_CONVERGED);
    cr_assert(one.classes == other.classes);
    cr_assert_float_eq(one.objective / other.objective, 1, 1e-7);
}

Test(weights, count_as_repeated_rows) {
    double repeats[ROWS];
    for (int i = 0; i < ROWS; i++)
        repeats[i] = (i + 1) % (MOST_REPEATS + 1);
    for (int trial = 0; trial < 16; trial++) {
        toy once = repeated(2 + trial / 8, NULL), many = repeated(2 + trial / 8, repeats);
        passel_options options = tight_options();
        options.loss = LOSSES[trial % LOSS_COUNT].name;
        options.replicas = trial / 4 % 2 * 2;
        options.balanced = trial % 3 == 0 && trial % LOSS_COUNT != LOSS_SQUARED;
        passel_report by_repeats = report_of(&many, options);
        options.row_weights = repeats;
        options.shard_by_label = options.balanced;
        check_same_optimum(report_of(&once, options), by_repeats);
        toy_free(&once);
        toy_free(&many);
    }
}

Test(weights, of_classes_multiply_those_of_rows) {
    toy made = repeated(3, NULL);
    double own[ROWS], listed[ROWS], balanced[ROWS], counts[3] = {0};
    for (int i = 0; i < ROWS; i++)
        counts[(int)made.data.label[i]]++;
    for (int i = 0; i < ROWS; i++) {
        own[i] = 1 + i % 2;
        listed[i] = own[i] * (made.data.label[i] == 2 ? 5 : 1);
        balanced[i] = ROWS / (3 * counts[(int)made.data.label[i]]);
    }
    passel_options by_rows = tight_options(), by_class = by_rows;
    passel_report expected;
    by_rows.row_weights = balanced;
    by_class.balanced = true;
    toy_check_fit(&made, 2, &by_rows, &expected);
    check_same_optimum(report_of(&made, by_class), expected);
    by_class = by_rows;
    by_rows.row_weights = listed;
    by_class.row_weights = own;
    by_class.class_weights = &(passel_class_weight){2, 5};
    by_class.class_weight_count = 1;
    check_same_optimum(report_of(&made, by_class), report_of(&made, by_rows));
    toy_free(&made);
}

static void check_refused(const toy *made, passel_options options, const char *cause) {
    passel_error error;
    passel_machine *machine = NULL;
    passel_model *model = NULL;
    passel_report report;
    cr_assert(!passel_machine_open(NULL, 2, &machine, &error));
    cr_assert(passel_train(machine, &made->data, &options, &model, &report, &error) && !model);
    cr_assert(strstr(error.message, cause), "%s", error.message);
    passel_machine_free(machine);
}

Test(weights, that_make_no_problem_are_refused) {
    toy made = repeated(2, NULL);
    double weights[ROWS] = {0};
    passel_options options = tight_options();
    options.row_weights = weights;
    check_refused(&made, options, "every row has the weight 0");
    weights[0] = 1;
    check_refused(&made, options, "every row with a weight above 0 has the label 0");
    weights[40] = NAN;
    check_refused(&made, options, "row 41");
    options.row_weights = NULL;
    options.class_weights = (passel_class_weight[]){{7, 2}, {7, 3}};
    options.class_weight_count = 1;
    check_refused(&made, options, "no row of class 7");
    options.class_weight_count = 2;
    check_refused(&made, options, "two weights");
    toy_free(&made);
}

Test(warm_start, ends_at_the_optimum_and_never_above_its_start) {
    const char *rules[] = {"newton", "dual", "sgd"};
    for (int trial = 0; trial < 3 * LOSS_COUNT; trial++) {
        toy made = repeated(2 + trial % 5 / 3, NULL);
        passel_options options = tight_options();
        options.loss = LOSSES[trial % LOSS_COUNT].name;
        options.c = 0.2;
        passel_report first, again;
        passel_model *start = toy_fit(&made, 2, &options, &first);
        options.initial = start;
        options.rule = rules[trial % 3];
        options.max_epochs = 1;
        toy_check_fit(&made, 2, &options, &again);
        cr_assert(again.objective <= first.objective * (1 + 1e-12));
        options.max_epochs = 0;
        options.c = 0.4;
        options.tolerance = trial % 3 == 2 ? 2e-2 : 1e-4;
        toy_check_fit(&made, 2, &options, &again);
        cr_assert(again.outcome == PASSEL_CONVERGED, "trial %d", trial);
        passel_model_free(start);
        toy_free(&made);
    }
}

/* The start holds the optimum among strangers, so one short step cannot be what gets there. */
Test(warm_start, matches_features_by_their_index) {
    toy made = repeated(2, NULL);
    for (int j = 0; j < FEATURES; j++)
        made.data.features->index[j] = 3L * j + 1;
    double best[FEATURES + 1];
    long double optimum = toy_optimum(&made, (toy_goal){1, true, 1}, best);
    feature_table *features = features_create(3L * FEATURES);
    passel_model *start = model_create(features, 2);
    for (int j = 0; j <= 3 * FEATURES; j++) {
        start->weights[j] = j % 3 == 1 || j == 3 * FEATURES ? best[j / 3] : 50;
        if (j < 3 * FEATURES)
            features->index[j] = j;
    }
    passel_options options = tight_options();
    options.method = "sgd";
    options.max_epochs = 1;
    options.initial = start;
    cr_assert(report_of(&made, options).objective < optimum * (1 + 1e-12));
    passel_model_free(start);
    features_release(features);
    toy_free(&made);
}

static bool stop_at_second_call(void *context) {
    return ++*(int *)context == 2;
}

Test(stopping, on_request_leaves_a_model_with_a_true_gap) {
    toy made = repeated(3, NULL);
    passel_options options = tight_options();
    int calls = 0;
    options.rule = "dual";
    options.should_stop = stop_at_second_call;
    options.progress_context = &calls;
    passel_report report;
    toy_check_fit(&made, 2, &options, &report);
    cr_assert(report.outcome == PASSEL_LIMIT_REACHED && calls == 2);
    toy_free(&made);
}
