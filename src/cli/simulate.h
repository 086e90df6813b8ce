/* The parts of `passel simulate`. */
#ifndef PASSEL_CLI_SIMULATE_H
#define PASSEL_CLI_SIMULATE_H

#include "cli/curve.h"
#include "cli/objective.h"

enum { MAX_ASKED_DEGREES = 128, MAX_DEGREES = MAX_ASKED_DEGREES + 16 };

typedef struct {
    passel_scenario scenario;
    int degrees[MAX_ASKED_DEGREES];
    int degree_count;
    int iterations;
    bool sweep, json, quiet;

    passel_files data; /* none for no training */
    int epochs;
    objective_request objective;
    passel_options options;
} simulate_request;

/* One graph. */
typedef struct {
    passel_scenario scenario;
    passel_simulation timing;

    passel_report report;
    curve path;
    double *times;        /* of the path's points, in an agent's mean time for an epoch */
    double time_to_reach; /* the accuracy; NaN if it never was */
} simulate_row;

typedef struct {
    simulate_row rows[MAX_DEGREES]; /* by ascending degree */
    int row_count;
    int shown; /* the row that was asked for, or else the model's choice */
    passel_degree_advice advice;
    double optimum_floor;
} simulate_study;

/* Exits after --help and after wrong usage. */
void simulate_parse(int argc, char **argv, simulate_request *request);
/* Fills in every row's timing. */
passel_status simulate_time(const simulate_request *request, simulate_study *study,
                            passel_error *error);
/* Does that too, once the data and options are known to be good, and trains on every row's graph.
 * The caller frees their points and times, even after a failure. */
passel_status simulate_train(simulate_request *request, simulate_study *study, passel_error *error);
void simulate_print(const simulate_request *request, const simulate_study *study);
json_t *simulate_json(const simulate_request *request, const simulate_study *study);

#endif
