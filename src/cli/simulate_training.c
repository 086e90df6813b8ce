/* What agents compute under the neighbours exchange does not depend on when their posts arrive. So
 * they train at full speed, and the simulation then says when each epoch would have ended. */
#include "cli/compare.h"
#include "cli/simulate.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    passel_machine *here, *agents;
    passel_data *data;
} testbed;

static passel_options options_for(const simulate_request *request, const simulate_row *row) {
    passel_options options = request->options;
    options.exchange = "neighbours";
    options.neighbours = row->scenario.neighbours;
    options.replicas = row->scenario.nodes;
    options.seed = row->scenario.seed;
    options.deterministic = true;
    options.prove_every_epoch = true;
    return options;
}

/* A round covers a part of the shard, and takes that part of the time. */
static passel_status clock_epochs(simulate_row *row, passel_error *error) {
    int64_t count = row->path.count, *marks = calloc((size_t)count, sizeof *marks);
    row->times = calloc((size_t)count, sizeof *row->times);
    passel_status status = marks && row->times ? PASSEL_OK : cli_no_memory(error);
    /* Data that weights of 0 fit exactly takes no rounds at all. */
    if (marks && row->times && row->report.rounds > 0) {
        for (int64_t k = 0; k < count; k++)
            marks[k] = row->path.points[k].rounds;
        status = passel_simulate(&row->scenario, marks, count, row->times, &(passel_simulation){0},
                                 error);
        for (int64_t k = 0; k < count; k++)
            row->times[k] *= (double)row->report.epochs / (double)row->report.rounds;
    }
    free(marks);
    return status;
}

static passel_status train_row(const simulate_request *request, const testbed *bed,
                               double optimum_floor, simulate_row *row, passel_error *error) {
    if (curve_train(bed->agents, bed->data, options_for(request, row), &row->report, &row->path,
                    error) ||
        clock_epochs(row, error))
        return error->status;
    row->time_to_reach = NAN;
    for (int64_t k = row->path.count - 1; k >= 0; k--)
        if (compare_error(row->path.points[k].objective, optimum_floor) <=
            request->options.tolerance)
            row->time_to_reach = row->times[k];
    if (!request->quiet && !request->json)
        fprintf(stderr, "trained at degree %d in %.2f s\n", row->timing.degree,
                row->report.seconds);
    return PASSEL_OK;
}

static passel_status train_rows(simulate_request *request, testbed *bed, simulate_study *study,
                                passel_error *error) {
    objective_apply(&request->objective, &request->options);
    passel_options first = options_for(request, study->rows);
    if (passel_machine_open(NULL, 0, &bed->here, error) ||
        passel_machine_open(NULL, request->scenario.nodes, &bed->agents, error) ||
        passel_check_options(bed->agents, &first, error) ||
        objective_read_data(&request->objective, bed->here, request->data, &bed->data, error) ||
        simulate_time(request, study, error))
        return error->status;
    objective_apply(&request->objective, &request->options);
    passel_options reference = passel_default_options();
    objective_apply(&request->objective, &reference);
    reference.c = request->options.c;
    reference.tolerance = request->options.tolerance;
    if (compare_find_floor(bed->here, bed->data, &reference, &study->optimum_floor, error))
        return error->status;
    for (int k = 0; k < study->row_count; k++)
        if (train_row(request, bed, study->optimum_floor, &study->rows[k], error))
            return error->status;
    return PASSEL_OK;
}

passel_status simulate_train(simulate_request *request, simulate_study *study,
                             passel_error *error) {
    testbed bed = {0};
    passel_status status = train_rows(request, &bed, study, error);
    passel_data_free(bed.data);
    passel_machine_free(bed.agents);
    passel_machine_free(bed.here);
    return status;
}
