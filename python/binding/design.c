/* Graphs and mixing designs. */
#include "binding.h"

BINDING(read_graph) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    passel_error error;
    passel_graph *graph = NULL;
    if (WITHOUT_GIL(passel_graph_read(path, &graph, &error)))
        return raise_error(&error);
    return wrap(GRAPH, graph, NULL);
}

BINDING(graph_of_machine) {
    passel_machine *machine = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_machine, &machine))
        return NULL;
    passel_error error;
    passel_graph *graph = NULL;
    if (passel_graph_of_layout(passel_machine_layout(machine), &graph, &error))
        return raise_error(&error);
    return wrap(GRAPH, graph, NULL);
}

BINDING(make_design) {
    passel_graph *graph = NULL;
    signal_watch watch = watch_signals();
    passel_design_options options = {.should_stop = has_raised, .stop_context = &watch};
    if (!PyArg_ParseTuple(arguments, "O&zzdk", to_graph, &graph, &options.cost_model,
                          &options.strategy, &options.budget, &options.seed))
        return NULL;
    passel_error error;
    passel_design *design = NULL;
    if (WITHOUT_GIL(passel_design_make(graph, &options, &design, &error)))
        return raise_error(&error);
    return wrap(DESIGN, design, NULL);
}

BINDING(describe_design) {
    passel_design *design = NULL;
    if (!PyArg_ParseTuple(arguments, "O&", to_design, &design))
        return NULL;
    passel_design_summary summary = passel_design_describe(design);
    // clang-format off
    return Py_BuildValue("{ss ss si sd sd sd sd}",
                         "strategy", summary.strategy,
                         "cost_model", summary.cost_model,
                         "nodes", summary.nodes,
                         "budget", summary.budget,
                         "rho", summary.rho,
                         "cost", summary.cost,
                         "objective", summary.objective);
    // clang-format on
}

BINDING(load_design) {
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "y", &path))
        return NULL;
    passel_error error;
    passel_design *design = NULL;
    if (WITHOUT_GIL(passel_design_load(path, &design, &error)))
        return raise_error(&error);
    return wrap(DESIGN, design, NULL);
}

typedef passel_status design_writer(const passel_design *, const char *path, passel_error *);

static PyObject *write_design(PyObject *arguments, design_writer *write) {
    passel_design *design = NULL;
    const char *path = NULL;
    if (!PyArg_ParseTuple(arguments, "O&y", to_design, &design, &path))
        return NULL;
    passel_error error;
    return none_or_error(WITHOUT_GIL(write(design, path, &error)), &error);
}

BINDING(save_design) {
    return write_design(arguments, passel_design_save);
}

BINDING(export_design) {
    return write_design(arguments, passel_design_export_dot);
}
