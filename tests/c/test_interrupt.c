/* Calls that have no partial result end when asked to, and leave nothing behind. */
#include "io_support.h"

TestSuite(interrupt, .init = enter_scratch, .fini = leave_scratch);

static bool after_so_many_looks(void *context) {
    return --*(int *)context == 0;
}

Test(interrupt, ends_reading) {
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    passel_error error;
    cr_assert(!passel_machine_open(NULL, 2, &machine, &error));
    cr_expect_eq(passel_data_read_until(machine, INPUTS "clean.svm", after_so_many_looks, &(int){1},
                                        &data, &error),
                 PASSEL_INTERRUPTED);
    cr_expect_null(data);
    passel_machine_free(machine);
}

Test(interrupt, ends_a_design_at_any_step_and_asks_no_more) {
    put_text("graph", "0 1 1\n1 2 2\n2 3 1\n3 4 3\n0 4 1\n1 3 2\n");
    passel_graph *graph = NULL;
    passel_error error;
    cr_assert(!passel_graph_read("graph", &graph, &error));
    passel_status status = PASSEL_INTERRUPTED;
    int first = 1;
    for (; status; first += 1 + first / 2) {
        int looks = first;
        passel_design_options options = {
            .compare = true, .should_stop = after_so_many_looks, .stop_context = &looks};
        passel_design *design = NULL;
        status = passel_design_make(graph, &options, &design, &error);
        cr_assert(status ? status == PASSEL_INTERRUPTED && !design && looks == 0 : looks > 0);
        passel_design_free(design);
    }
    cr_expect_gt(first, 20);
    passel_graph_free(graph);
}
