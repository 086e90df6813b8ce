/* What train and cv open before they fit. */
#ifndef PASSEL_CLI_WORKLOAD_H
#define PASSEL_CLI_WORKLOAD_H

#include "cli/held_out.h"
#include "cli/train_options.h"

/* Starts as {0}. Close it whatever happens. */
typedef struct {
    passel_machine *machine;
    passel_design *design;
    passel_graph *graph;
    passel_model *initial;
    passel_data *data;
    held_out test;
    double read_seconds;
} workload;

/* All but the data, with every refusal that needs none. Both calls complete the request's options.
 */
passel_status workload_open(workload *work, train_request *request, passel_error *error);
passel_status workload_read(workload *work, train_request *request, passel_error *error);
/* Refuses a further output that cannot be written, or is an input or the model. It may be NULL. */
passel_status workload_check_output(const train_request *request, const char *output,
                                    passel_error *error);
void workload_close(workload *work, train_request *request);

#endif
