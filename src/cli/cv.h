#ifndef PASSEL_CLI_CV_H
#define PASSEL_CLI_CV_H

#include "cli/workload.h"

/* The table, on stdout. */
void cv_print_table(const passel_validation *found);
/* On stderr. With `quiet`, only the warnings. */
void cv_print_notes(const passel_validation *found, const train_request *request);
json_t *cv_json(const passel_validation *found, const workload *work, bool refitted);

#endif
