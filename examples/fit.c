/* Fits logistic regression to a matrix in memory, then predicts new rows.
 *
 *     cc fit.c $(pkg-config --cflags --libs passel) -o fit
 */
#include <passel.h>
#include <stdio.h>

enum { ROWS = 6, COLUMNS = 3, NEW_ROWS = 2 };

static passel_status fit(const passel_machine *machine, passel_model **model, passel_error *error) {
    const int32_t starts[] = {0, 2, 3, 5, 6, 8, 9};
    const int32_t columns[] = {0, 2, 0, 0, 1, 1, 1, 2, 1};
    const float values[] = {2, 1, 1.5F, 3, 0.5F, 2, 1, 1, 3};
    const double labels[] = {1, 1, 1, -1, -1, -1};
    const passel_matrix matrix = {.format = PASSEL_CSR,
                                  .rows = ROWS,
                                  .columns = COLUMNS,
                                  .outer = {starts, PASSEL_INT32, ROWS + 1},
                                  .inner = {columns, PASSEL_INT32, starts[ROWS]},
                                  .values = {values, PASSEL_FLOAT32, starts[ROWS]}};
    passel_data *data = NULL;
    if (passel_data_from_matrix(machine, &matrix, labels, &data, error))
        return error->status;
    passel_options options = passel_default_options();
    options.c = 10;
    options.tolerance = 1e-8;
    passel_report report;
    passel_status status = passel_train(machine, data, &options, model, &report, error);
    passel_data_free(data);
    if (!status)
        printf("objective %.5f, proven within %.0e\n", report.objective, report.gap);
    return status;
}

static passel_status predict(const passel_model *model, passel_error *error) {
    const double values[NEW_ROWS][COLUMNS] = {{1, 0, 0}, {0, 1, 1}};
    const passel_matrix matrix = {.format = PASSEL_ROW_MAJOR,
                                  .rows = NEW_ROWS,
                                  .columns = COLUMNS,
                                  .values = {values, PASSEL_FLOAT64, NEW_ROWS * COLUMNS}};
    double by_column[COLUMNS], intercept, margins[NEW_ROWS], probabilities[2 * NEW_ROWS];
    const passel_weights weights = {1, COLUMNS, by_column, &intercept};
    if (passel_model_to_weights(model, 0, &weights, error) ||
        passel_predict_matrix(NULL, &weights, &matrix, margins, error))
        return error->status;
    passel_probabilities(margins, NEW_ROWS, 1, probabilities);
    for (int i = 0; i < NEW_ROWS; i++)
        printf("row %d is positive with probability %.3f\n", i, probabilities[2 * i + 1]);
    return PASSEL_OK;
}

int main(void) {
    passel_error error;
    passel_machine *machine = NULL;
    passel_model *model = NULL;
    bool failed = passel_machine_open(NULL, 0, &machine, &error) || fit(machine, &model, &error) ||
                  predict(model, &error);
    if (failed)
        fprintf(stderr, "%s\n", error.message);
    passel_model_free(model);
    passel_machine_free(machine);
    return failed;
}
