/* Machines and data. */
#include "binding.h"

#include <omp.h>

BINDING(open_machine) {
    const char *xml_path = NULL;
    int workers = 0, most_threads = 0;
    if (!PyArg_ParseTuple(arguments, "ii|y", &workers, &most_threads, &xml_path))
        return NULL;
    passel_error error;
    passel_machine *machine = NULL;
    if (WITHOUT_GIL(passel_machine_open(xml_path, workers, &machine, &error)))
        return raise_error(&error);
    passel_machine_limit_threads(machine, most_threads);
    workers = passel_machine_layout(machine)->worker_count;
    return Py_BuildValue("Ni", wrap(MACHINE, machine, NULL), workers);
}

/* What threadpoolctl, joblib and OMP_NUM_THREADS set. */
BINDING(thread_limit) {
    return PyArg_ParseTuple(arguments, "") ? PyLong_FromLong(omp_get_max_threads()) : NULL;
}

BINDING(data_from_matrix) {
    passel_machine *machine = NULL;
    passel_matrix matrix;
    passel_array labels;
    if (!PyArg_ParseTuple(arguments, "O&O&O&", to_machine, &machine, to_matrix, &matrix, to_doubles,
                          &labels) ||
        !has_count(labels, matrix.rows, "labels"))
        return NULL;
    passel_error error;
    passel_data *data = NULL;
    if (WITHOUT_GIL(passel_data_from_matrix(machine, &matrix, labels.items, &data, &error)))
        return raise_error(&error);
    return wrap(DATA, data, arguments);
}

/* The tuple and its bytes outlive the call. Release the result with PyMem_Free. */
static const char **paths_of(PyObject *names) {
    const Py_ssize_t count = PyTuple_Size(names);
    const char **paths = (const char **)PyMem_Calloc((size_t)count + 1, sizeof *paths);
    if (!paths)
        PyErr_NoMemory();
    for (Py_ssize_t k = 0; paths && k < count; k++)
        if (!PyArg_Parse(PyTuple_GetItem(names, k), "y", &paths[k])) {
            PyMem_Free((void *)paths);
            return NULL;
        }
    return paths;
}

BINDING(read_data) {
    passel_machine *machine = NULL;
    PyObject *names = NULL;
    int every_digit = 0;
    if (!PyArg_ParseTuple(arguments, "O&O!p", to_machine, &machine, &PyTuple_Type, &names,
                          &every_digit))
        return NULL;
    const char **paths = paths_of(names);
    if (!paths)
        return NULL;
    passel_error error;
    passel_data *data = NULL;
    signal_watch watch = watch_signals();
    const passel_files files = {paths, PyTuple_Size(names), .should_stop = has_raised,
                                .context = &watch, .every_digit = every_digit};
    const bool failed = WITHOUT_GIL(passel_data_read_files(machine, &files, &data, &error));
    PyMem_Free((void *)paths);
    if (failed)
        return raise_error(&error);
    passel_shape shape = passel_data_shape(data);
    int64_t largest_index = passel_data_indices(data).largest;
    return Py_BuildValue("Nlll", wrap(DATA, data, NULL), shape.rows, shape.nonzeros, largest_index);
}

BINDING(data_to_matrix) {
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    int64_t first_index = 0;
    passel_matrix matrix;
    passel_array labels;
    if (!PyArg_ParseTuple(arguments, "O&O&lO&O&", to_machine, &machine, to_data, &data,
                          &first_index, to_matrix, &matrix, to_doubles, &labels) ||
        !has_count(labels, matrix.rows, "labels"))
        return NULL;
    passel_error error;
    return none_or_error(WITHOUT_GIL(passel_data_to_matrix(machine, data, first_index, &matrix,
                                                           (double *)labels.items, &error)),
                         &error);
}
