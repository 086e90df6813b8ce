#ifndef PASSEL_CLI_INSPECT_H
#define PASSEL_CLI_INSPECT_H

#include "cli/cli.h"

/* The report as text, on stdout. */
void inspect_print(const passel_inspection *found);

#endif
