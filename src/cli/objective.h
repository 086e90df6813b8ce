/* The options that say what to minimise, but for C, and the data that they apply to. */
#ifndef PASSEL_CLI_OBJECTIVE_H
#define PASSEL_CLI_OBJECTIVE_H

#include "cli/cli.h"

/* Starts as {0}. */
typedef struct {
    const char *loss, *row_weights_path;
    double l1_ratio;
    bool no_intercept, balanced, listed;
    passel_class_weight *class_weights;
    int64_t class_weight_count;
    double *row_weights;    /* once the data is read */
    const char *outputs[2]; /* NULL, or files that the list must not name */
} objective_request;

cli_rows objective_rows(objective_request *request);
bool objective_is_regression(const objective_request *request);
/* The options then point into the request. */
void objective_apply(const objective_request *request, passel_options *options);
/* Reads the data and its rows' weights; apply the request again for those. The caller frees
 * `data`, even after a failure. */
passel_status objective_read_data(objective_request *request, const passel_machine *machine,
                                  passel_files files, passel_data **data, passel_error *error);
void objective_release(objective_request *request);

#endif
