#include "cli/simulate.h"

#include "cli/paths.h"
#include "cli/stragglers.h"

#include <stdlib.h>
#include <string.h>

static bool is_kind(const passel_scenario *scenario, const char *kind) {
    return scenario->neighbours.kind && !strcmp(scenario->neighbours.kind, kind);
}

static void add_row(const simulate_request *request, simulate_study *study, int degree) {
    simulate_row *row = &study->rows[study->row_count++];
    row->scenario = request->scenario;
    row->scenario.neighbours.degree = degree;
}

/* A sweep takes the powers of two, the model's choice and the clique. */
static void choose_rows(const simulate_request *request, simulate_study *study) {
    const passel_scenario *scenario = &request->scenario;
    int nodes = scenario->nodes, asked = request->degree_count > 0 ? request->degrees[0] : 0;
    if (scenario->neighbours.graph || is_kind(scenario, "clique") || nodes == 1) {
        add_row(request, study, asked);
        return;
    }
    bool wanted[PASSEL_MAX_WORKERS] = {false};
    for (int k = 0; k < request->degree_count; k++)
        wanted[request->degrees[k]] = true;
    if (request->sweep || !asked) {
        for (int degree = is_kind(scenario, "ring") ? 1 : 2; degree < nodes; degree *= 2)
            wanted[degree] = true;
        wanted[study->advice.degree] = wanted[nodes - 1] = true;
    }
    for (int degree = 1; degree < nodes; degree++) {
        if (degree == (asked ? asked : study->advice.degree))
            study->shown = study->row_count;
        if (wanted[degree])
            add_row(request, study, degree);
    }
}

passel_status simulate_time(const simulate_request *request, simulate_study *study,
                            passel_error *error) {
    for (simulate_row *row = study->rows; row < study->rows + study->row_count; row++)
        if (passel_simulate(&row->scenario, &(int64_t){request->iterations}, 1, &(double){0},
                            &row->timing, error))
            return error->status;
    return PASSEL_OK;
}

static passel_status run(simulate_request *request, passel_graph **graph, simulate_study *study,
                         passel_error *error) {
    passel_scenario *scenario = &request->scenario;
    const char *inputs[] = {cli_stdin_among(&request->data), request->objective.row_weights_path,
                            stragglers_graph_path(&scenario->neighbours)};
    if (cli_refuse_shared_stdin(inputs, 3, error) ||
        stragglers_read_graph(&scenario->neighbours, graph, error))
        return error->status;
    stragglers_use_graph(&scenario->neighbours, *graph);
    if (!scenario->nodes)
        scenario->nodes = passel_graph_nodes(*graph);
    if (passel_advise_degree(scenario, &study->advice, error))
        return error->status;
    choose_rows(request, study);
    return request->data.count ? simulate_train(request, study, error)
                               : simulate_time(request, study, error);
}

int command_simulate(int argc, char **argv) {
    simulate_request request;
    simulate_parse(argc, argv, &request);
    simulate_study study = {0};
    passel_graph *graph = NULL;
    passel_error error;
    int status = 0;
    if (run(&request, &graph, &study, &error))
        status = cli_report(&error);
    else if (request.json)
        status = cli_print_json(simulate_json(&request, &study));
    else
        simulate_print(&request, &study);
    for (int k = 0; k < study.row_count; k++) {
        free(study.rows[k].path.points);
        free(study.rows[k].times);
    }
    passel_graph_free(graph);
    objective_release(&request.objective);
    return status;
}
