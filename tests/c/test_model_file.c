#include "io_support.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

TestSuite(model, .init = enter_scratch, .fini = leave_scratch);

#define OLD_FIXTURE TESTS_DIR "/fixtures/version-1.model"
#define FIXTURE TESTS_DIR "/fixtures/version-2.model"

/* What the old fixture holds. */
static passel_model *sample_model(void) {
    static const int64_t INDICES[] = {0, 1, 300, INT64_MAX};
    static const double LABELS[] = {-2, 0, 100000};
    static const double WEIGHTS[] = {0.1, 0,     -1e-300, 3, 0.5,    0, 0, 1.0 / 3,
                                     0,   -0.25, 1e22,    0, 5e-324, 0, 0};
    passel_model *model = make_model(INDICES, 4, LABELS, 3, WEIGHTS);
    model->c = 2;
    model->has_intercept = true;
    model->objective = 12.5;
    model->gap = 1e-5;
    return model;
}

static void check_refused(const char *bytes, size_t size, const char *cause) {
    put_bytes("bad", bytes, size);
    passel_model *model = NULL;
    passel_error error = {0};
    cr_assert_eq(passel_model_load("bad", &model, &error), PASSEL_BAD_DATA);
    cr_assert(!model && strstr(error.message, cause), "%s", error.message);
}

Test(model, version_1_is_read) {
    passel_model *expected = sample_model(), *model = NULL;
    passel_error error = {0};
    cr_assert(!passel_model_load(OLD_FIXTURE, &model, &error), "%s", error.message);
    cr_assert(model->class_count == 3 && model->vector_count == 3 && model->features->count == 4);
    cr_assert(model->c == 2 && model->has_intercept && model->objective == 12.5 &&
              model->gap == 1e-5);
    cr_assert(model->loss == LOSS_LOGISTIC && model->l1_ratio == 0);
    cr_assert_arr_eq(model->features->index, expected->features->index, 4 * sizeof(int64_t));
    cr_assert_arr_eq(model->labels, expected->labels, 3 * sizeof(double));
    cr_assert_arr_eq(model->weights, expected->weights, 15 * sizeof(double));
    passel_model_free(model);
    passel_model_free(expected);
}

Test(model, version_2_is_read) {
    passel_model *model = NULL;
    passel_error error = {0};
    cr_assert(!passel_model_load(FIXTURE, &model, &error), "%s", error.message);
    passel_model_view view = passel_model_describe(model);
    cr_assert(view.class_count == 3 && view.feature_count == 3 && view.data_features == 4);
    cr_assert(!strcmp(view.loss, "squared-hinge") && view.c == 2 && view.l1_ratio == 0.5);
    cr_assert(view.intercept && view.balanced && !view.had_row_weights && view.data_rows == 7);
    cr_assert(view.tolerance == 1e-3 && view.objective == 12.5 && view.gap == 1e-5);
    const int64_t indices[] = {0, 300, INT64_MAX};
    const double weights[] = {0.1, -1e-300, 3, 0.5, 0, 1.0 / 3, 0, -0.25, 1e22, 5e-324, 0, 0};
    const double class_weights[] = {1, 4, 1};
    cr_assert_arr_eq(view.indices, indices, sizeof indices);
    cr_assert_arr_eq(view.weights, weights, sizeof weights);
    cr_assert_arr_eq(view.class_weights, class_weights, sizeof class_weights);
    passel_model_free(model);
}

Test(model, version_2_is_written) {
    passel_model *model = sample_model();
    passel_options options = {.loss = "squared-hinge",
                              .c = 2,
                              .l1_ratio = 0.5,
                              .intercept = true,
                              .class_weights = &(passel_class_weight){0, 4},
                              .class_weight_count = 1,
                              .balanced = true,
                              .tolerance = 1e-3};
    model_record_options(model, &options, 7);
    passel_error error;
    cr_assert(!passel_model_save(model, "model", &error));
    size_t size = 0, fixture_size = 0;
    char *bytes = get_bytes("model", &size), *fixture = get_bytes(FIXTURE, &fixture_size);
    cr_assert(size == fixture_size && !memcmp(bytes, fixture, size));
    free(bytes);
    free(fixture);
    passel_model_free(model);
}

static void check_damage(const char *path) {
    enum { MAGIC_END = 8, VERSION_END = 12 };
    size_t size = 0;
    char *bytes = get_bytes(path, &size);
    for (size_t at = 0; at < size; at++) {
        check_refused(bytes, at, at ? "truncated" : "not a Passel model");
        for (int bit = 0; bit < 8; bit++) {
            bytes[at] = (char)(bytes[at] ^ 1 << bit);
            check_refused(bytes, size, at < VERSION_END ? "model" : "checksum");
            bytes[at] = (char)(bytes[at] ^ 1 << bit);
        }
    }
    check_refused(bytes, size + 1, "other data follows");
    bytes[MAGIC_END] = 3;
    check_refused(bytes, size, "format version 3");
    free(bytes);
}

Test(model, every_cut_and_flipped_bit_is_refused) {
    check_damage(OLD_FIXTURE);
    check_damage(FIXTURE);
}

static void check_claim(size_t offset, int64_t claim, const char *words) {
    enum { CHECKSUM_AT = 112 };
    size_t size = 0;
    char *bytes = get_bytes(FIXTURE, &size);
    memcpy(bytes + offset, &claim, sizeof claim);
    uint64_t checksum = XXH3_64bits(bytes, CHECKSUM_AT);
    memcpy(bytes + CHECKSUM_AT, &checksum, sizeof checksum);
    check_refused(bytes, size, words);
    free(bytes);
}

Test(model, impossible_contents_are_refused_despite_their_checksum) {
    enum { CLASS_COUNT_AT = 16, FEATURE_COUNT_AT = 24 };
    passel_model *model = sample_model();
    model->labels[1] = model->labels[0];
    passel_error error;
    cr_assert(!passel_model_save(model, "model", &error));
    passel_model_free(model);
    size_t size = 0;
    char *bytes = get_bytes("model", &size);
    check_refused(bytes, size, "impossible");
    free(bytes);
    check_claim(FEATURE_COUNT_AT, -1, "impossible");
    check_claim(FEATURE_COUNT_AT, MAX_FEATURES + 1, "impossible");
    check_claim(FEATURE_COUNT_AT, MAX_FEATURES, "truncated");
    check_claim(CLASS_COUNT_AT, MAX_CLASSES + 1, "impossible");
}

static void check_table(passel_model *model, const char *table) {
    passel_error error;
    cr_assert(!passel_model_save(model, "model", &error));
    passel_model_free(model);
    cr_assert(!passel_model_load("model", &model, &error));
    cr_assert(!passel_model_export_tsv(model, "table", &error));
    cr_assert(holds_text("table", table));
    passel_model_free(model);
}

Test(model, a_table_has_the_features_with_weights) {
    check_table(sample_model(), "feature\t-2\t0\t100000\n"
                                "intercept\t0.5\t-0.25\t0\n"
                                "0\t0.1\t0\t1e+22\n"
                                "300\t-1e-300\t0.3333333333333333\t5e-324\n"
                                "9223372036854775807\t3\t0\t0\n");
}

Test(model, two_classes_and_no_features) {
    check_table(make_model((int64_t[]){0}, 0, (double[]){0.5, 1.5}, 2, (double[]){-2}),
                "feature\t1.5\nintercept\t-2\n");
}

Test(model, regression_has_no_labels) {
    passel_model *model = make_model((int64_t[]){4, 9}, 2, (double[]){0}, 0, (double[]){0, 2, -1});
    model->loss = LOSS_SQUARED;
    check_table(model, "feature\tweight\nintercept\t-1\n9\t2\n");
}
