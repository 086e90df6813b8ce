/* What train and cv open before they fit. */
#ifndef PASSEL_CLI_WORKLOAD_H
#define PASSEL_CLI_WORKLOAD_H

#include "cli/train_options.h"

/* Starts as {0}. Close it whatever happens. */
typedef struct {
    passel_machine *machine;
    passel_design *design;
    passel_model *initial;
    passel_data *data;
    double read_seconds;
} workload;

/* All but the data, with every refusal that needs none. Both calls complete the request's options.
 */
passel_status workload_open(workload *work, train_request *request, passel_error *error);
passel_status workload_read(workload *work, train_request *request, passel_error *error);
void workload_close(workload *work, train_request *request);

#endif
