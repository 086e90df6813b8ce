/* Errors, objects and arrays, between Python and C. */
#include "binding.h"

#include <string.h>

PyObject *raise_error(const passel_error *error) {
    if (PyErr_Occurred())
        return NULL;
    PyObject *type = error->status == PASSEL_NO_MEMORY   ? PyExc_MemoryError
                     : error->status == PASSEL_IO_FAILED ? PyExc_OSError
                                                         : PyExc_ValueError;
    /* A message may quote a path or a line in any encoding; "%s" replaces what is not UTF-8. */
    return PyErr_Format(type, "%s", error->message);
}

PyObject *none_or_error(passel_status status, const passel_error *error) {
    return status ? raise_error(error) : Py_NewRef(Py_None);
}

static const char *const KIND_NAMES[] = {[MACHINE] = "passel_machine",
                                         [DATA] = "passel_data",
                                         [MODEL] = "passel_model",
                                         [GRAPH] = "passel_graph",
                                         [DESIGN] = "passel_design"};

static void free_object(const char *name, void *object) {
    if (name == KIND_NAMES[MACHINE])
        passel_machine_free(object);
    else if (name == KIND_NAMES[DATA])
        passel_data_free(object);
    else if (name == KIND_NAMES[MODEL])
        passel_model_free(object);
    else if (name == KIND_NAMES[GRAPH])
        passel_graph_free(object);
    else
        passel_design_free(object);
}

static void free_capsule(PyObject *capsule) {
    const char *name = PyCapsule_GetName(capsule);
    free_object(name, PyCapsule_GetPointer(capsule, name));
    Py_XDECREF((PyObject *)PyCapsule_GetContext(capsule));
}

PyObject *wrap(object_kind kind, void *object, PyObject *needed) {
    PyObject *capsule = PyCapsule_New(object, KIND_NAMES[kind], free_capsule);
    if (capsule)
        PyCapsule_SetContext(capsule, Py_XNewRef(needed));
    else
        free_object(KIND_NAMES[kind], object);
    return capsule;
}

PyObject *wrap_borrowed(object_kind kind, const void *object) {
    return PyCapsule_New((void *)object, KIND_NAMES[kind], NULL);
}

static int unwrap(object_kind kind, PyObject *argument, void **object) {
    *object = argument == Py_None ? NULL : PyCapsule_GetPointer(argument, KIND_NAMES[kind]);
    return argument == Py_None || *object;
}

int to_machine(PyObject *argument, void *result) {
    return unwrap(MACHINE, argument, result);
}

int to_data(PyObject *argument, void *result) {
    return unwrap(DATA, argument, result);
}

int to_model(PyObject *argument, void *result) {
    return unwrap(MODEL, argument, result);
}

int to_graph(PyObject *argument, void *result) {
    return unwrap(GRAPH, argument, result);
}

int to_design(PyObject *argument, void *result) {
    return unwrap(DESIGN, argument, result);
}

int to_array(PyObject *argument, void *result) {
    passel_array *array = result;
    *array = (passel_array){NULL, PASSEL_FLOAT64, 0};
    if (argument == Py_None)
        return true;
    Py_buffer view;
    if (PyObject_GetBuffer(argument, &view, PyBUF_ANY_CONTIGUOUS | PyBUF_FORMAT))
        return false;
    const char *code = view.format + strspn(view.format, "@=<"); /* each is this byte order */
    bool known = strlen(code) == 1 && strchr("ilqfd", *code);
    bool real = strchr("fd", *code), narrow = view.itemsize == 4;
    passel_type type =
        real ? (narrow ? PASSEL_FLOAT32 : PASSEL_FLOAT64) : (narrow ? PASSEL_INT32 : PASSEL_INT64);
    *array = (passel_array){view.buf, type, known ? view.len / view.itemsize : 0};
    PyBuffer_Release(&view);
    if (!known)
        PyErr_SetString(PyExc_TypeError, "expected native 32- or 64-bit numbers");
    return known;
}

int to_doubles(PyObject *argument, void *result) {
    if (!to_array(argument, result))
        return false;
    bool suits = ((passel_array *)result)->type == PASSEL_FLOAT64;
    if (!suits)
        PyErr_SetString(PyExc_TypeError, "expected float64 numbers");
    return suits;
}

int to_matrix(PyObject *argument, void *result) {
    passel_matrix *matrix = result;
    return PyArg_ParseTuple(argument, "illO&O&O&", &matrix->format, &matrix->rows, &matrix->columns,
                            to_array, &matrix->outer, to_array, &matrix->inner, to_array,
                            &matrix->values);
}

int to_weights(PyObject *argument, void *result) {
    passel_array weights, intercepts;
    if (!PyArg_ParseTuple(argument, "O&O&", to_doubles, &weights, to_doubles, &intercepts))
        return false;
    int64_t columns = intercepts.count ? weights.count / intercepts.count : 0;
    *(passel_weights *)result = (passel_weights){intercepts.count, columns, (double *)weights.items,
                                                 (double *)intercepts.items};
    return has_count(weights, intercepts.count * columns, "weights");
}

bool has_count(passel_array array, int64_t count, const char *name) {
    if (array.count != count)
        PyErr_Format(PyExc_ValueError, "expected %ld %s, not %ld", count, name, array.count);
    return array.count == count;
}
