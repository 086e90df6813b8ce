/* passel_options from a dict of its fields. */
#include "binding.h"

static int to_text(PyObject *argument, void *result) {
    return PyArg_Parse(argument, "z", result);
}

static int to_path(PyObject *argument, void *result) {
    return PyArg_Parse(argument, "y", result);
}

static int to_real(PyObject *argument, void *result) {
    return PyArg_Parse(argument, "d", result);
}

static int to_int(PyObject *argument, void *result) {
    return PyArg_Parse(argument, "i", result);
}

static int to_whole(PyObject *argument, void *result) {
    return PyArg_Parse(argument, "l", result);
}

static int to_flag(PyObject *argument, void *result) {
    int truth = PyObject_IsTrue(argument);
    *(bool *)result = truth > 0;
    return truth >= 0;
}

/* The caller sees to their number. */
static int to_row_weights(PyObject *argument, void *result) {
    passel_array weights;
    if (!to_doubles(argument, &weights))
        return false;
    *(const double **)result = weights.items;
    return true;
}

/* From labels and weights by turns. */
static int to_class_weights(PyObject *argument, void *result) {
    passel_options *options = result;
    passel_array pairs;
    if (!to_doubles(argument, &pairs))
        return false;
    options->class_weights = pairs.items;
    options->class_weight_count = pairs.count / 2;
    return true;
}

#define FIELD(name, convert)                                                                       \
    { #name, convert, offsetof(passel_options, name) }

static const struct {
    const char *name;
    converter *convert;
    size_t offset;
} FIELDS[] = {
    FIELD(loss, to_text),
    FIELD(c, to_real),
    FIELD(l1_ratio, to_real),
    FIELD(intercept, to_flag),
    FIELD(row_weights, to_row_weights),
    {"class_weights", to_class_weights, 0},
    FIELD(balanced, to_flag),
    FIELD(initial, to_model),
    FIELD(tolerance, to_real),
    FIELD(max_epochs, to_whole),
    FIELD(max_seconds, to_real),
    FIELD(replicas, to_int),
    FIELD(seed, to_whole),
    FIELD(deterministic, to_flag),
    FIELD(method, to_text),
    FIELD(rule, to_text),
    FIELD(schedule, to_text),
    FIELD(exchange, to_text),
    FIELD(kernels, to_text),
    FIELD(rounds, to_int),
    FIELD(step, to_real),
    FIELD(batch_rows, to_int),
    FIELD(design, to_design),
    FIELD(strategy, to_text),
    FIELD(budget, to_real),
    {"graph", to_text, offsetof(passel_options, neighbours.kind)},
    {"degree", to_int, offsetof(passel_options, neighbours.degree)},
    FIELD(group_size, to_int),
    FIELD(staleness, to_int),
    FIELD(shard_by_label, to_flag),
    FIELD(prove_every_epoch, to_flag),
    FIELD(checkpoint, to_path),
    {0},
};

static bool set_field(passel_options *options, PyObject *name, PyObject *value) {
    for (int i = 0; FIELDS[i].name && PyUnicode_Check(name); i++) {
        if (PyUnicode_CompareWithASCIIString(name, FIELDS[i].name) != 0)
            continue;
        if (FIELDS[i].convert(value, (char *)options + FIELDS[i].offset))
            return true;
        PyErr_Format(PyExc_ValueError, "%U cannot be %R", name, value);
        return false;
    }
    PyErr_Format(PyExc_ValueError, "unknown option %R", name);
    return false;
}

int to_options(PyObject *argument, void *result) {
    *(passel_options *)result = passel_default_options();
    PyObject *name = NULL, *value = NULL;
    for (Py_ssize_t position = 0; PyDict_Next(argument, &position, &name, &value);)
        if (!set_field(result, name, value))
            return false;
    return true;
}
