/* The one training loop: epochs of a rule, a certificate when one is likely to succeed. */
#ifndef PASSEL_ENGINE_DRIVER_H
#define PASSEL_ENGINE_DRIVER_H

#include "engine/method.h"
#include "solvers/certificate.h"

typedef struct {
    const passel_options *options;
    problem *task;
    sweeper *sweep;
    const method *chosen;
    double start_time;
    double label;
    const passel_model *model;
    batch_record *record;
} drive;

typedef struct {
    certificate proof;
    passel_outcome outcome;
    int64_t epochs;
    const rule *last_rule;
} drive_result;

double drive_passes(const problem *task);
/* Solves the problem for the class that it is set to, and leaves the weights in it. With `warm` it
 * starts from those that are there, if they beat none. */
passel_status drive_class(const drive *job, bool warm, drive_result *result, passel_error *error);

#endif
