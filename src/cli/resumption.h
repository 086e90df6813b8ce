/* What train and cv say of their checkpoint. */
#ifndef PASSEL_CLI_RESUMPTION_H
#define PASSEL_CLI_RESUMPTION_H

#include "cli/cli.h"

/* NULL, which leaves the field out, without a checkpoint. */
json_t *resumption_json(const passel_checkpoint_report *report);
/* A line on stderr, if the run resumed. */
void resumption_print(const passel_checkpoint_report *report);

#endif
