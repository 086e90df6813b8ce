#ifndef PASSEL_CLI_TRAIN_OPTIONS_H
#define PASSEL_CLI_TRAIN_OPTIONS_H

#include "passel.h"

typedef struct {
    const char *data, *model, *machine, *design, *trace;
    int threads;
    bool json, quiet;
    passel_options options;
} train_request;

/* Exits after --help and after wrong usage. */
train_request train_parse(int argc, char **argv);

#endif
