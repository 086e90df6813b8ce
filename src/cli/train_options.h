#ifndef PASSEL_CLI_TRAIN_OPTIONS_H
#define PASSEL_CLI_TRAIN_OPTIONS_H

#include "cli/objective.h"
#include "passel_ranks.h"

typedef struct {
    passel_files data, test;
    const char *model, *machine, *design, *trace, *initial, *folds;
    int threads, epochs;
    bool json, quiet;
    bool searches; /* the command is cv, which checks the options with its own */
    objective_request objective;
    passel_options options;
    const passel_transport *transport; /* NULL except in passel-mpi */
} train_request;

/* Rank 0 alone writes and prints. */
static inline bool train_leads(const train_request *request) {
    return !request->transport || request->transport->rank == 0;
}

/* The options that say how to fit, which cv shares. */
cli_rows train_fitting_rows(train_request *request);
/* Follows cli_parse, and exits after wrong usage. */
void train_settle(train_request *request, const char *program);
/* Exits after --help and after wrong usage. */
train_request train_parse(int argc, char **argv);
/* Returns the exit status. Where it fills `error`, that is for the caller to report. */
int train_run(train_request *request, passel_error *error);

#endif
