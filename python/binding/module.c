#include "binding.h"

#define METHOD(name)                                                                               \
    { #name, bind_##name, METH_VARARGS, NULL }

static PyMethodDef methods[] = {
    METHOD(open_machine),     METHOD(thread_limit),
    METHOD(data_from_matrix), METHOD(read_data),
    METHOD(data_to_matrix),   METHOD(train),
    METHOD(cross_validate),   METHOD(describe_model),
    METHOD(model_to_weights), METHOD(model_from_weights),
    METHOD(load_model),       METHOD(save_model),
    METHOD(predict),          METHOD(probabilities),
    METHOD(read_graph),       METHOD(graph_of_machine),
    METHOD(make_design),      METHOD(describe_design),
    METHOD(load_design),      METHOD(save_design),
    METHOD(export_design),    {0},
};

static int add_constants(PyObject *module) {
    bool failed =
        PyModule_AddStringConstant(module, "VERSION", PASSEL_VERSION) ||
        PyModule_AddIntConstant(module, "CSR", PASSEL_CSR) ||
        PyModule_AddIntConstant(module, "CSC", PASSEL_CSC) ||
        PyModule_AddIntConstant(module, "COO", PASSEL_COO) ||
        PyModule_AddIntConstant(module, "ROW_MAJOR", PASSEL_ROW_MAJOR) ||
        PyModule_AddIntConstant(module, "COLUMN_MAJOR", PASSEL_COLUMN_MAJOR) ||
        PyModule_AddIntConstant(module, "MAX_COLUMNS", PASSEL_MAX_COLUMNS) ||
        PyModule_AddIntConstant(module, "DETERMINISTIC_WORKERS", PASSEL_DETERMINISTIC_WORKERS);
    return failed ? -1 : 0;
}

static PyModuleDef_Slot slots[] = {{Py_mod_exec, (void *)add_constants}, {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "passel._core",
                                 .m_methods = methods, .m_slots = slots};

PyMODINIT_FUNC PyInit__core(void) {
    return PyModuleDef_Init(&definition);
}
