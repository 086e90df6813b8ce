/* passel._core: the calls of passel.h, one for one. _core.pyi gives their signatures.
 * Objects are capsules, and arrays are flat buffers that Python allocates. */
#ifndef PASSEL_BINDING_H
#define PASSEL_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "passel.h"

PyThreadState *enter_library(void);
void leave_library(PyThreadState *released);

/* Other Python threads run during the call, which must not touch Python. */
#define WITHOUT_GIL(call)                                                                          \
    __extension__({                                                                                \
        PyThreadState *released = enter_library();                                                 \
        passel_status returned = (call);                                                           \
        leave_library(released);                                                                   \
        returned;                                                                                  \
    })

// NOLINTBEGIN(bugprone-macro-parentheses): a declaration, not a product
#define BINDING(name)                                                                              \
    PyObject *bind_##name(PyObject *module Py_GCC_ATTRIBUTE((unused)), PyObject *arguments)
// NOLINTEND(bugprone-macro-parentheses)

typedef struct {
    double next_look;
    bool raised; /* by a signal's handler, or by a callback */
} signal_watch;

signal_watch watch_signals(void);
/* A `should_stop` whose context starts with a signal_watch. */
bool has_raised(void *context);

/* Sets the exception that suits the error, unless one is set, and returns NULL. */
PyObject *raise_error(const passel_error *error);
PyObject *none_or_error(passel_status status, const passel_error *error);

typedef enum { MACHINE, DATA, MODEL, GRAPH, DESIGN } object_kind;

/* Takes over `object`, and keeps `needed` alive as long, unless that is NULL. */
PyObject *wrap(object_kind kind, void *object, PyObject *needed);
/* For an object that the library frees. */
PyObject *wrap_borrowed(object_kind kind, const void *object);

/* Converters for "O&". Those of objects give NULL for None. The items of an array last as long as
 * the argument does. */
typedef int converter(PyObject *argument, void *result);
converter to_machine, to_data, to_model, to_graph, to_design;
converter to_array;   /* passel_array, of any type; None is empty */
converter to_doubles; /* the same, of float64 */
converter to_matrix;  /* from (format, rows, columns, outer, inner, values) */
converter to_weights; /* from (weights, intercepts) */
/* From a dict of fields; it keeps their strings and arrays alive. */
converter to_options;

/* Sets ValueError unless the array has `count` items. */
bool has_count(passel_array array, int64_t count, const char *name);

BINDING(open_machine);
BINDING(thread_limit);
BINDING(data_from_matrix);
BINDING(read_data);
BINDING(data_to_matrix);
BINDING(train);
BINDING(cross_validate);
BINDING(describe_model);
BINDING(model_to_weights);
BINDING(model_from_weights);
BINDING(load_model);
BINDING(save_model);
BINDING(predict);
BINDING(probabilities);
BINDING(read_graph);
BINDING(graph_of_machine);
BINDING(make_design);
BINDING(describe_design);
BINDING(load_design);
BINDING(save_design);
BINDING(export_design);

#endif
