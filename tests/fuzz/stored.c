/* Converted data and models: what is accepted is usable, and survives another save. */
#include "base/losses.h"
#include "fuzz.h"

#include <math.h>

static const passel_files THE_INPUT = {(const char *[]){INPUT}, 1};
static const passel_files THE_SAMPLE = {(const char *[]){SAMPLE}, 1};

void check_rows(const passel_data *data) {
    const sparse_rows *rows = &data->rows;
    REQUIRE(rows->count > 0 && rows->start[0] == 0 && rows->column_count == data->features->count);
    for (int64_t j = 0; j < rows->column_count; j++)
        REQUIRE(data->features->index[j] > (j ? data->features->index[j - 1] : -1));
    for (int64_t i = 0; i < rows->count; i++) {
        const sparse_row row = row_at(rows, i);
        REQUIRE(row.length >= 0 && isfinite(data->label[i]));
        for (int64_t k = 0; k < row.length; k++)
            REQUIRE(row.column[k] < rows->column_count && isfinite(row_value(&row, k)) &&
                    (k == 0 || row.column[k] > row.column[k - 1]));
    }
}

static void check_model(const passel_model *model) {
    const passel_model_view view = passel_model_describe(model);
    REQUIRE(view.vector_count == (view.class_count > 2 ? view.class_count : 1) && view.loss);
    for (int64_t k = 1; k < view.class_count; k++)
        REQUIRE(view.labels[k] > view.labels[k - 1]);
    for (int64_t j = 0; j < view.feature_count; j++)
        REQUIRE(view.indices[j] > (j ? view.indices[j - 1] : -1));
    for (int64_t k = 0; k < view.vector_count * (view.feature_count + 1); k++)
        REQUIRE(isfinite(view.weights[k]));
}

void train_briefly(const passel_data *data) {
    const int64_t choice = data->rows.count + rows_nonzeros(&data->rows);
    passel_options options = passel_default_options();
    options.loss = LOSSES[choice % LOSS_COUNT].name;
    options.l1_ratio = choice % 3 == 0;
    options.max_epochs = 2;
    passel_model *model = NULL;
    passel_report report;
    if (refused(passel_train(fuzz_machine, data, &options, &model, &report, &fuzz_error)))
        return;
    check_model(model);
    REQUIRE(report.objective >= 0 && report.gap >= 0);
    passel_model_free(model);
}

static passel_model *train_sample(loss_kind loss, double l1_ratio) {
    passel_data *data = sample_rows();
    passel_options options = passel_default_options();
    options.loss = LOSSES[loss].name;
    options.l1_ratio = l1_ratio;
    options.max_epochs = 3;
    options.class_weights = &(passel_class_weight){1, 2.5};
    options.class_weight_count = loss == LOSS_HINGE;
    passel_model *model = NULL;
    passel_report report;
    REQUIRE(!passel_train(fuzz_machine, data, &options, &model, &report, &fuzz_error));
    passel_data_free(data);
    return model;
}

void sow_converted(const char *folder) {
    static char texts[][64] = {"1 1:1 7:1\n-1 2:1\n1\n", "1 3:0.5\n2 3:-2 9999999999:1e-3\n",
                               "0 1:1700000001 2:0.123456789\n1 1:1700000002\n0 1:1700000003\n"};
    for (int k = 0; k < (int)COUNT_OF(texts); k++) {
        write_blob(INPUT, (blob){texts[k], strlen(texts[k])});
        passel_shape shape;
        REQUIRE(
            !passel_convert(fuzz_machine, &THE_INPUT, seed_path(folder, k), &shape, &fuzz_error));
    }
}

/* Training maps the rows, and prediction unpacks them. */
bool accepts_converted(blob input) {
    (void)input;
    static passel_model *model;
    model = model ? model : train_sample(LOSS_SQUARED, 0);
    passel_scores scores;
    bool predicted = !refused(passel_predict_files(fuzz_wide_machine, model, &THE_INPUT, NULL,
                                                   false, &scores, &fuzz_error));
    passel_data *data = NULL;
    if (refused(passel_data_read(fuzz_machine, INPUT, &data, &fuzz_error)))
        return false;
    REQUIRE(predicted && scores.rows == data->rows.count);
    check_rows(data);
    train_briefly(data);
    passel_data_free(data);
    return true;
}

void sow_models(const char *folder) {
    for (loss_kind loss = 0; loss < LOSS_COUNT; loss++) {
        passel_model *model = train_sample(loss, loss % 2);
        REQUIRE(!passel_model_save(model, seed_path(folder, loss), &fuzz_error));
        passel_model_free(model);
    }
}

/* Equal tables mean equal labels, indices and weights. */
static blob table_of(const passel_model *model) {
    REQUIRE(!passel_model_export_tsv(model, "table", &fuzz_error));
    return read_blob("table");
}

static void check_copy(blob table) {
    passel_model *copy = NULL;
    REQUIRE(!passel_model_load("copy", &copy, &fuzz_error));
    blob again = table_of(copy);
    REQUIRE(!strcmp(table.bytes, again.bytes));
    free(again.bytes);
    passel_model_free(copy);
}

/* LIBLINEAR's format has a line for every index. */
static bool has_small_indices(const passel_model *model) {
    const passel_model_view view = passel_model_describe(model);
    return view.feature_count == 0 || view.indices[view.feature_count - 1] < 1000;
}

bool accepts_model(blob input) {
    (void)input;
    passel_model *model = NULL;
    if (refused(passel_model_load(INPUT, &model, &fuzz_error)))
        return false;
    check_model(model);
    blob table = table_of(model);
    REQUIRE(!passel_model_save(model, "copy", &fuzz_error));
    check_copy(table);
    if (has_small_indices(model) && !passel_model_export_liblinear(model, "copy", &fuzz_error))
        check_copy(table);
    passel_scores scores;
    passel_status status = passel_predict_files(fuzz_machine, model, &THE_SAMPLE, "/dev/null",
                                                false, &scores, &fuzz_error);
    REQUIRE(status == PASSEL_OK || status == PASSEL_BAD_DATA);
    free(table.bytes);
    passel_model_free(model);
    return true;
}
