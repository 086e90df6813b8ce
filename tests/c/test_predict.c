#include "io_support.h"

#include "api/predict_auc.h"
#include "base/random.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

TestSuite(predict, .init = enter_scratch, .fini = leave_scratch);

/* The margin is 2 * x[3] - x[2^40] + 1. */
static passel_model *two_classes(void) {
    return make_model((int64_t[]){3, 1LL << 40}, 2, (double[]){-1, 1}, 2, (double[]){2, -1, 1});
}

/* Class k's margin is x[k]. */
static passel_model *three_classes(void) {
    return make_model((int64_t[]){1, 2, 3}, 3, (double[]){1, 2, 3}, 3,
                      (double[]){1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0});
}

static passel_error error;

/* Frees the model, and writes to "out". */
static passel_status run(passel_model *model, const char *text, bool probabilities,
                         passel_scores *scores) {
    passel_machine *machine = NULL;
    put_text("rows", text);
    cr_assert(!passel_machine_open(NULL, 3, &machine, &error));
    passel_status status =
        passel_predict_file(machine, model, "rows", "out", probabilities, scores, &error);
    passel_machine_free(machine);
    passel_model_free(model);
    return status;
}

Test(predict, metrics_of_two_classes) {
    passel_scores scores;
    /* Margins 3, 1, 1, -2 and 0. */
    cr_assert(
        !run(two_classes(), "1 3:1\n1 4:9\n-1\n-1 1099511627776:3\n-1 3:-.5\n", false, &scores));
    cr_assert(holds_text("out", "1\n1\n1\n-1\n-1\n"));
    cr_assert(scores.rows == 5 && scores.nonzeros == 4 && scores.unseen_nonzeros == 1);
    cr_assert(scores.accuracy == 0.8 && scores.majority_rate == 0.6 && scores.auc == 5.5 / 6);
    double loss = log1p(exp(-3)) + log1p(exp(-1)) + log1p(exp(1)) + log1p(exp(-2)) + log(2);
    cr_assert_float_eq(scores.log_loss, loss / 5, 1e-15);
}

Test(predict, extreme_margins_keep_their_loss) {
    passel_scores scores;
    cr_assert(!run(two_classes(), "-1 3:5000\n1 3:-.5\n", true, &scores));
    cr_assert(holds_text("out", "1\t0\t1\n-1\t0.5\t0.5\n"));
    cr_assert_float_eq(scores.log_loss, (10001 + log(2)) / 2, 1e-9);
    cr_assert(!run(three_classes(), "3 1:-1000 2:-1000 3:-3000\n", true, &scores));
    cr_assert(holds_text("out", "1\t0.5\t0.5\t0\n"));
    cr_assert_float_eq(scores.log_loss, 2000 + log(2), 1e-9);
    cr_assert(isnan(scores.auc));
}

Test(predict, another_coding_of_two_labels_gives_no_score) {
    passel_scores scores;
    cr_assert(!run(two_classes(), "1 3:1\n\n0 3:-1\n0 3:-2\n", false, &scores));
    cr_assert(holds_text("out", "1\n-1\n-1\n"));
    cr_assert(isnan(scores.accuracy) && isnan(scores.majority_rate) && isnan(scores.log_loss) &&
              isnan(scores.auc));
    cr_assert(scores.unknown_label_rows == 2 && scores.first_unknown_line == 3 &&
              scores.first_unknown_label == 0);
}

Test(predict, a_new_class_among_many_counts_as_an_error) {
    passel_scores scores;
    cr_assert(!run(three_classes(), "1 1:1\n2 2:1\n2 2:2\n7 3:1\n", false, &scores));
    cr_assert(scores.accuracy == 0.75 && scores.majority_rate == 0.5 && scores.auc == 1);
    cr_assert(isnan(scores.log_loss) && scores.first_unknown_label == 7);
}

Test(predict, rows_have_labels_or_all_lack_them) {
    passel_scores scores;
    cr_assert(!run(two_classes(), "# new\n3:1\n 3:-1 5:1\nqid:1\n", false, &scores));
    cr_assert(scores.rows == 3 && !scores.labelled && isnan(scores.accuracy));
    cr_assert_eq(run(two_classes(), "3:1\n3:1\n1 3:1\n", false, &scores), PASSEL_BAD_DATA);
    cr_assert(strstr(error.message, "rows:3: this row has a label"));
    cr_assert_eq(run(two_classes(), "1 3:1\n3:1\n", false, &scores), PASSEL_BAD_DATA);
    cr_assert(strstr(error.message, "rows:2: missing label"));
    cr_assert(holds_text("out", "1\n-1\n1\n") && count_files(".") == 2);
}

/* Scores are whole numbers, so a table of counts gives the true area. */
static double area_error(int64_t capacity, int64_t distinct, bool *thinned) {
    enum { ROWS = 300000, MOST_DISTINCT = 50000 };
    static double counts[2 * MOST_DISTINCT][2];
    memset(counts, 0, sizeof counts);
    crew helpers;
    crew_start(&helpers, 3);
    auc_context context = {.workers = &helpers.workers, .capacity = capacity};
    auc_curve curve = {0};
    random_stream random = random_open(4, 0);
    for (int row = 0; row < ROWS; row++) {
        bool positive = !random_below(&random, 3);
        int64_t score = random_below(&random, distinct) + positive * distinct / 3;
        counts[score][positive]++;
        auc_add(&context, &curve, (double)(score - 2) / 3, positive);
    }
    double ordered = 0, negatives = 0;
    for (int score = 0; score < 2 * MOST_DISTINCT; score++) {
        ordered += counts[score][1] * (negatives + counts[score][0] / 2);
        negatives += counts[score][0];
    }
    double area = auc_area(&context, &curve);
    *thinned = context.thinned;
    auc_release(&curve);
    buffer_release(&context.scratch);
    crew_stop(&helpers);
    return fabs(area - ordered / negatives / (ROWS - negatives));
}

Test(predict, auc_is_exact_while_scores_fit_and_close_beyond) {
    for (int64_t distinct = 5; distinct <= 50000; distinct *= 100) {
        bool thinned = false;
        cr_assert(area_error(1 << 20, distinct, &thinned) < 1e-14 && !thinned);
        /* Two thinned levels on each side. */
        cr_assert(area_error(4096, distinct, &thinned) < 4 * 8.0 / 4096 && thinned);
    }
}
