/* Models, their weights, and prediction. */
#include "binding.h"

#include <math.h>

/* As bytes, or None. */
static PyObject *doubles_to_bytes(const double *numbers, int64_t count) {
    return Py_BuildValue("y#", numbers, (Py_ssize_t)(count * sizeof *numbers));
}

BINDING(describe_model) {
    passel_model *model = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_model, &model))
        return NULL;
    const passel_model_view about = passel_model_describe(model);
    const int64_t largest = about.feature_count ? about.indices[about.feature_count - 1] : -1;
    // clang-format off
    return Py_BuildValue("{ss sN sd sd si sN si si sd sd sd sl sl}ll",
                         "loss", about.loss,
                         "labels", doubles_to_bytes(about.labels, about.class_count),
                         "c", about.c,
                         "l1_ratio", about.l1_ratio,
                         "intercept", about.intercept,
                         "class_weights", doubles_to_bytes(about.class_weights, about.class_count),
                         "balanced", about.balanced,
                         "had_row_weights", about.had_row_weights,
                         "tolerance", about.tolerance,
                         "objective", about.objective,
                         "gap", about.gap,
                         "data_rows", about.data_rows,
                         "data_features", about.data_features,
                         about.vector_count, largest);
    // clang-format on
}

/* From a dict like that of describe_model, with arrays for its bytes. Only the loss is needed. */
static int to_description(PyObject *argument, void *result) {
    static char *names[] = {"loss",
                            "labels",
                            "c",
                            "l1_ratio",
                            "intercept",
                            "class_weights",
                            "balanced",
                            "had_row_weights",
                            "tolerance",
                            "objective",
                            "gap",
                            "data_rows",
                            "data_features",
                            NULL};
    passel_model_view about = {.c = NAN, .objective = NAN, .gap = NAN};
    passel_array labels = {0}, class_weights = {0};
    int intercept = 0, balanced = 0, had_row_weights = 0;
    PyObject *nothing = PyTuple_New(0);
    bool parsed =
        nothing && PyArg_ParseTupleAndKeywords(
                       nothing, argument, "s|O&ddpO&ppdddll", names, &about.loss, to_doubles,
                       &labels, &about.c, &about.l1_ratio, &intercept, to_doubles, &class_weights,
                       &balanced, &had_row_weights, &about.tolerance, &about.objective, &about.gap,
                       &about.data_rows, &about.data_features);
    Py_XDECREF(nothing);
    about.class_count = labels.count;
    about.labels = labels.items;
    about.class_weights = class_weights.count == labels.count ? class_weights.items : NULL;
    about.intercept = intercept;
    about.balanced = balanced;
    about.had_row_weights = had_row_weights;
    *(passel_model_view *)result = about;
    return parsed;
}

BINDING(model_to_weights) {
    passel_model *model = NULL;
    int64_t first_index = 0;
    passel_weights weights;
    if (!PyArg_ParseTuple(arguments, "O&lO&", to_model, &model, &first_index, to_weights, &weights))
        return NULL;
    passel_error error;
    return none_or_error(passel_model_to_weights(model, first_index, &weights, &error), &error);
}

BINDING(model_from_weights) {
    passel_weights weights;
    int64_t first_index = 0;
    passel_model_view about;
    if (!PyArg_ParseTuple(arguments, "O&lO&", to_weights, &weights, &first_index, to_description,
                          &about))
        return NULL;
    passel_error error;
    passel_model *model = NULL;
    if (passel_model_from_weights(&weights, first_index, &about, &model, &error))
        return raise_error(&error);
    return wrap(MODEL, model, NULL);
}

BINDING(load_model) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    passel_error error;
    passel_model *model = NULL;
    if (WITHOUT_GIL(passel_model_load(path, &model, &error)))
        return raise_error(&error);
    return wrap(MODEL, model, NULL);
}

BINDING(save_model) {
    passel_model *model = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", to_model, &model, &path))
        return NULL;
    passel_error error;
    return none_or_error(WITHOUT_GIL(passel_model_save(model, path, &error)), &error);
}

BINDING(predict) {
    /* A busy thread keeps the GIL for 5 ms, so a short prediction had better not hand it over. */
    enum { SHORT_VALUES = 1 << 14 };
    passel_machine *machine = NULL;
    passel_weights weights;
    passel_matrix matrix;
    passel_array margins;
    if (!PyArg_ParseTuple(arguments, "O&O&O&O&", to_machine, &machine, to_weights, &weights,
                          to_matrix, &matrix, to_doubles, &margins) ||
        !has_count(margins, matrix.rows * weights.vectors, "margins"))
        return NULL;
    passel_error error;
    PyThreadState *released = matrix.values.count > SHORT_VALUES ? PyEval_SaveThread() : NULL;
    passel_status status =
        passel_predict_matrix(machine, &weights, &matrix, (double *)margins.items, &error);
    if (released)
        PyEval_RestoreThread(released);
    return none_or_error(status, &error);
}

BINDING(probabilities) {
    passel_array margins, probabilities;
    int64_t rows = 0, vectors = 0;
    if (!PyArg_ParseTuple(arguments, "O&llO&", to_doubles, &margins, &rows, &vectors, to_doubles,
                          &probabilities) ||
        !has_count(margins, rows * vectors, "margins") ||
        !has_count(probabilities, rows * (vectors > 1 ? vectors : 2), "probabilities"))
        return NULL;
    passel_probabilities(margins.items, rows, vectors, (double *)probabilities.items);
    Py_RETURN_NONE;
}
