/* What must hold for every loss and penalty, with and without an intercept. Each run is held
 * against the reference's optimum of the problem as it was before any change. */
#include "base/random.h"
#include "io/model.h"
#include "toy_fit.h"

#include <criterion/criterion.h>

enum { MOST_ROWS = TOY_MOST_WEIGHTS, MOST_FEATURES = 14, PENALTIES = 3 };
enum { CASES = LOSS_COUNT * PENALTIES * 2 };

typedef struct {
    int seed, rows, features;
    toy made;
    toy_goal goal;
    double row_weights[MOST_ROWS];
    long double optimum;
} instance;

/* Row i and feature j of the changed problem are row[i] and feature[j] of the first. */
typedef struct {
    int row[MOST_ROWS], feature[MOST_FEATURES];
    double sign; /* of the labels */
    int threads;
} change;

/* PASSEL_TEST_ROUNDS=N goes through the cases N times, on new data each time. */
static int count_seeds(void) {
    const char *rounds = getenv("PASSEL_TEST_ROUNDS");
    return CASES * (rounds ? (int)strtol(rounds, NULL, 10) : 1);
}

static void draw_instance(int seed, instance *drawn) {
    const loss_kind loss = seed % LOSS_COUNT;
    const toy_recipe recipe = toy_recipe_for(loss, seed);
    *drawn = (instance){seed, recipe.rows, recipe.features, toy_make(recipe)};
    toy_draw_weights(seed, drawn->row_weights);
    drawn->goal = (toy_goal){.c = pow(10, seed % 5 - 2),
                             .intercept = seed / (CASES / 2) % 2,
                             .positive = 1,
                             .loss = loss,
                             .row_weights = seed % 11 < 4 ? drawn->row_weights : NULL,
                             .l1_ratio = seed / LOSS_COUNT % PENALTIES / 2.0};
    drawn->optimum = toy_optimum(&drawn->made, drawn->goal, NULL);
}

static passel_options options_of(const instance *drawn) {
    const toy_goal goal = drawn->goal;
    passel_options options = toy_options(goal.loss, goal.l1_ratio, goal.c, goal.intercept);
    options.row_weights = goal.row_weights;
    return options;
}

static void number(int *order, int count, bool shuffled, random_stream *random) {
    for (int i = 0; i < count; i++) {
        int other = shuffled ? (int)random_below(random, i + 1) : i;
        order[i] = order[other];
        order[other] = i;
    }
}

static toy apply(const instance *first, const change *how, double *row_weights) {
    float values[MOST_ROWS * MOST_FEATURES];
    double labels[MOST_ROWS];
    for (int i = 0; i < first->rows; i++) {
        const sparse_row row = row_at(&first->made.data.rows, how->row[i]);
        float dense[MOST_FEATURES] = {0};
        for (int64_t k = 0; k < row.length; k++)
            dense[row.column[k]] = (float)row_value(&row, k);
        for (int j = 0; j < first->features; j++)
            values[i * first->features + j] = dense[how->feature[j]];
        labels[i] = how->sign * first->made.data.label[how->row[i]];
        row_weights[i] = first->row_weights[how->row[i]];
    }
    return toy_from_dense(first->rows, first->features, values, labels);
}

/* `weights` are for the first problem. */
static void check_gap(const instance *first, const double *weights, double objective, double gap) {
    long double actual = toy_objective(&first->made, first->goal, weights);
    cr_assert(fabsl(objective / actual - 1) < 1e-12, "seed %d: objective %.17g, not %.17Lg",
              first->seed, objective, actual);
    cr_assert(gap >= 1 - first->optimum / actual, "seed %d: gap %g", first->seed, gap);
}

static void check_change(const instance *first, const change *how) {
    double row_weights[MOST_ROWS], weights[MOST_FEATURES + 1];
    toy changed = apply(first, how, row_weights);
    passel_options options = options_of(first);
    options.row_weights = options.row_weights ? row_weights : NULL;
    passel_report report;
    passel_model *model = toy_fit(&changed, how->threads, &options, &report);
    cr_assert(report.outcome == PASSEL_CONVERGED && report.gap <= options.tolerance,
              "seed %d: gap %g", first->seed, report.gap);
    for (int j = 0; j <= first->features; j++)
        weights[j < first->features ? how->feature[j] : j] = how->sign * model->weights[j];
    check_gap(first, weights, report.objective, report.gap);
    passel_model_free(model);
    toy_free(&changed);
}

/* Each alone, and then all four. */
static void check_changes(const instance *first) {
    enum { ROWS = 1, FEATURES = 2, LABELS = 4, THREADS = 8 };
    const int kinds[] = {ROWS, FEATURES, LABELS, THREADS, ROWS | FEATURES | LABELS | THREADS};
    random_stream random = random_open(first->seed, 3);
    for (size_t k = 0; k < COUNT_OF(kinds); k++) {
        change how = {.sign = kinds[k] & LABELS ? -1 : 1,
                      .threads = kinds[k] & THREADS ? 2 + (int)random_below(&random, 8) : 1};
        number(how.row, first->rows, kinds[k] & ROWS, &random);
        number(how.feature, first->features, kinds[k] & FEATURES, &random);
        check_change(first, &how);
    }
}

/* The objective is the lowest so far, which the latest weights may have left. */
static void check_progress(const passel_progress *progress, void *context) {
    const instance *first = context;
    if (!progress->proven)
        return;
    long double latest = toy_objective(&first->made, first->goal, progress->model->weights);
    cr_assert(progress->objective <= latest * (1 + 1e-12), "seed %d", first->seed);
    cr_assert(progress->gap >= 1 - first->optimum / progress->objective, "seed %d, epoch %d",
              first->seed, (int)progress->epoch);
}

/* Every epoch's proof, and that of a run which proves only as it stops. */
static void check_early_stops(instance *first) {
    const char *const rules[] = {NULL, "dual", "newton", "sgd", "admm"};
    for (size_t k = 0; k < (first->goal.l1_ratio > 0 ? 2 : 2 * COUNT_OF(rules)); k++) {
        passel_options options = options_of(first);
        options.rule = rules[k / 2];
        options.max_epochs = k % 2 ? 6 : 1 + first->seed % 3;
        options.prove_every_epoch = k % 2;
        options.on_progress = check_progress;
        options.progress_context = first;
        passel_report report;
        passel_model *model = toy_fit(&first->made, 1 + first->seed % 3, &options, &report);
        check_gap(first, model->weights, report.objective, report.gap);
        passel_model_free(model);
    }
}

Test(properties, no_relabelling_moves_the_optimum_and_no_gap_is_too_small) {
    for (int seed = 0, count = count_seeds(); seed < count; seed++) {
        instance first;
        draw_instance(seed, &first);
        check_changes(&first);
        check_early_stops(&first);
        toy_free(&first.made);
    }
}
