#ifndef PASSEL_CLI_TRAIN_OPTIONS_H
#define PASSEL_CLI_TRAIN_OPTIONS_H

#include "cli/objective.h"

typedef struct {
    const char *data, *model, *machine, *design, *trace, *initial, *test;
    int threads, epochs;
    bool json, quiet;
    objective_request objective;
    passel_options options;
} train_request;

/* The options that say how to fit, which cv shares. */
cli_rows train_fitting_rows(train_request *request);
/* Follows cli_parse, and exits after wrong usage. */
void train_settle(train_request *request, const char *program);
/* Exits after --help and after wrong usage. */
train_request train_parse(int argc, char **argv);

#endif
