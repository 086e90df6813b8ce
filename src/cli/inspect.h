#ifndef PASSEL_CLI_INSPECT_H
#define PASSEL_CLI_INSPECT_H

#include "cli/cli.h"

typedef struct {
    char text[128];
} option_text;

/* The advice as options of train. */
option_text inspect_advised_options(const passel_advice *advice);
/* The report as text, on stdout. */
void inspect_print(const passel_inspection *found);
/* Prints the report with the `top` largest weights, and returns an exit status. */
int inspect_model(const passel_model *model, uint64_t top, bool json);

#endif
