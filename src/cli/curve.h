/* A training run, epoch by epoch. */
#ifndef PASSEL_CLI_CURVE_H
#define PASSEL_CLI_CURVE_H

#include "cli/cli.h"

/* The state after some epochs of every class. */
typedef struct {
    double seconds, passes, objective;
    int64_t rounds;
} curve_point;

typedef struct {
    curve_point *points; /* by epoch, from the first */
    int64_t count;
} curve;

/* Keeps no model. Replaces `path`, whose points the caller frees, even after a failure. */
passel_status curve_train(const passel_machine *machine, const passel_data *data,
                          passel_options options, passel_report *report, curve *path,
                          passel_error *error);

#endif
