/* Training, and its calls back into Python. */
#include "binding.h"

typedef struct {
    signal_watch watch;
    PyObject *on_progress, *on_fit; /* the first may be None */
} listener;

static void on_progress(const passel_progress *progress, void *context) {
    listener *python = context;
    if (python->watch.raised)
        return;
    PyGILState_STATE state = PyGILState_Ensure();
    // clang-format off
    PyObject *result = PyObject_CallFunction(python->on_progress, "({sd sd sd sd sl sl sd})",
                                             "seconds", progress->seconds,
                                             "passes", progress->passes,
                                             "objective", progress->objective,
                                             "gap", progress->gap,
                                             "exchanged_bytes", progress->traffic.exchanged_bytes,
                                             "epoch", progress->epoch,
                                             "label", progress->label);
    // clang-format on
    python->watch.raised = !result;
    Py_XDECREF(result);
    PyGILState_Release(state);
}

static void listener_attach(listener *python, passel_options *options) {
    python->watch = watch_signals();
    options->should_stop = has_raised;
    options->stop_interrupts = true;
    options->on_progress = python->on_progress == Py_None ? NULL : on_progress;
    options->progress_context = python;
}

static PyObject *report_to_dict(const passel_report *report) {
    // clang-format off
    return Py_BuildValue("{sd sd sO sl sd sd si si sz sz sz sz sz sl sO}",
                         "objective", report->objective,
                         "gap", report->gap,
                         "converged", report->outcome == PASSEL_CONVERGED ? Py_True : Py_False,
                         "epochs", report->epochs,
                         "passes", report->passes,
                         "fit_seconds", report->seconds,
                         "threads", report->threads,
                         "replicas", report->replicas,
                         "method", report->method,
                         "rule", report->rule,
                         "schedule", report->schedule,
                         "exchange", report->exchange,
                         "kernels", report->kernels,
                         "exchanged_bytes", report->traffic.exchanged_bytes,
                         "resumed", report->checkpoint.resumed ? Py_True : Py_False);
    // clang-format on
}

BINDING(train) {
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    passel_options options;
    listener python = {0};
    if (!PyArg_ParseTuple(arguments, "O&O&O&O", to_machine, &machine, to_data, &data, to_options,
                          &options, &python.on_progress))
        return NULL;
    listener_attach(&python, &options);
    passel_error error;
    passel_model *model = NULL;
    passel_report report;
    passel_status status =
        WITHOUT_GIL(passel_train(machine, data, &options, &model, &report, &error));
    if (python.watch.raised) {
        passel_model_free(model);
        return NULL;
    }
    return status ? raise_error(&error)
                  : Py_BuildValue("NN", wrap(MODEL, model, NULL), report_to_dict(&report));
}

static passel_status on_fit(const passel_cv_fit *fit, void *context, passel_error *error) {
    listener *python = context;
    if (!python->watch.raised) {
        PyGILState_STATE state = PyGILState_Ensure();
        PyObject *result =
            PyObject_CallFunction(python->on_fit, "iiNN", fit->fold, fit->step,
                                  wrap_borrowed(MODEL, fit->model), report_to_dict(fit->report));
        python->watch.raised = !result;
        Py_XDECREF(result);
        PyGILState_Release(state);
    }
    return error->status = python->watch.raised ? PASSEL_INTERRUPTED : PASSEL_OK;
}

/* `on_fit` must not keep the model that it is given. */
BINDING(cross_validate) {
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    passel_options options;
    listener python = {.on_progress = Py_None};
    passel_array cs, folds;
    if (!PyArg_ParseTuple(arguments, "O&O&O&OO&O&", to_machine, &machine, to_data, &data,
                          to_options, &options, &python.on_fit, to_doubles, &cs, to_array,
                          &folds) ||
        !has_count(folds, passel_data_shape(data).rows, "folds"))
        return NULL;
    listener_attach(&python, &options);
    passel_cv_options plan = {.fold_of_row = folds.items,
                              .c_values = cs.items,
                              .c_count = (int)cs.count,
                              .metric = "accuracy",
                              .on_fit = on_fit,
                              .context = &python,
                              .replay = true};
    passel_error error;
    passel_validation *validation = NULL;
    passel_status status = WITHOUT_GIL(
        passel_cross_validate(machine, data, &options, &plan, &validation, NULL, &error));
    passel_validation_free(validation);
    return python.watch.raised ? NULL : none_or_error(status, &error);
}
