#include "cli/workload.h"

#include "cli/paths.h"
#include "cli/stragglers.h"

enum { INPUT_COUNT = 8 };

/* The last is the one that the new model may replace. */
typedef struct {
    const char *path[INPUT_COUNT];
} input_list;

static input_list inputs_of(const train_request *request) {
    return (input_list){{cli_stdin_among(&request->data), request->machine, request->design,
                         cli_stdin_among(&request->test), request->folds,
                         request->objective.row_weights_path,
                         stragglers_graph_path(&request->options.neighbours), request->initial}};
}

static passel_status check_stdin(const train_request *request, passel_error *error) {
    const input_list inputs = inputs_of(request);
    bool several_ranks = request->transport && request->transport->rank_count > 1;
    for (int i = 0; several_ranks && i < INPUT_COUNT; i++) {
        if (!cli_is_dash(inputs.path[i]))
            continue;
        *error = (passel_error){PASSEL_BAD_USAGE, "only one rank has stdin; name a file for -"};
        return error->status;
    }
    return cli_refuse_shared_stdin(inputs.path, INPUT_COUNT, error);
}

static passel_status check_output(const train_request *request, const char *output, int count,
                                  passel_error *error) {
    const input_list inputs = inputs_of(request);
    if (cli_spare_files(output, &request->data, error) ||
        cli_spare_files(output, &request->test, error))
        return error->status;
    for (int i = 0; i < count; i++)
        if (cli_refuse_overwrite(output, inputs.path[i], error))
            return error->status;
    return output ? passel_check_writable(output, error) : PASSEL_OK;
}

passel_status workload_check_output(const train_request *request, const char *output,
                                    passel_error *error) {
    if (check_output(request, output, INPUT_COUNT, error))
        return error->status;
    if (output != request->options.checkpoint &&
        cli_refuse_overwrite(output, request->options.checkpoint, error))
        return error->status;
    return cli_refuse_overwrite(request->model, output, error);
}

static passel_status check_outputs(const train_request *request, passel_error *error) {
    if (check_output(request, request->model, INPUT_COUNT - 1, error))
        return error->status;
    if (workload_check_output(request, request->options.checkpoint, error))
        return error->status;
    return workload_check_output(request, request->trace, error);
}

/* Without --threads, more replicas than cores get a worker each, and so do a graph's nodes. */
static passel_status open_machine(workload *work, const train_request *request,
                                  passel_error *error) {
    int threads = request->threads, least = request->options.replicas;
    if (!least && work->graph && !request->transport && !request->machine) {
        least = passel_graph_nodes(work->graph);
        threads = !threads && request->options.deterministic ? least : threads;
    }
    if (passel_machine_join(request->transport, request->machine, threads, &work->machine, error))
        return error->status;
    if (threads || least <= passel_machine_layout(work->machine)->worker_count)
        return PASSEL_OK;
    passel_machine_free(work->machine);
    work->machine = NULL;
    return passel_machine_join(request->transport, request->machine, least, &work->machine, error);
}

static passel_status load_inputs(workload *work, train_request *request, passel_error *error) {
    if ((train_leads(request) && check_outputs(request, error)) ||
        (request->design && passel_design_load(request->design, &work->design, error)) ||
        (request->initial && passel_model_load(request->initial, &work->initial, error)))
        return error->status;
    request->options.design = work->design;
    stragglers_use_graph(&request->options.neighbours, work->graph);
    request->options.initial = work->initial;
    if (!request->searches && passel_check_options(work->machine, &request->options, error))
        return error->status;
    return request->test.count && train_leads(request)
               ? held_out_open(&work->test, &request->test, request->threads, error)
               : PASSEL_OK;
}

passel_status workload_open(workload *work, train_request *request, passel_error *error) {
    if (check_stdin(request, error))
        return error->status;
    /* The ranks can agree on a failure only once the machine is open. */
    passel_status status = stragglers_read_graph(&request->options.neighbours, &work->graph, error);
    if (open_machine(work, request, error))
        return error->status;
    return passel_machine_agree(work->machine, status ? status : load_inputs(work, request, error),
                                error);
}

passel_status workload_read(workload *work, train_request *request, passel_error *error) {
    double start = cli_seconds();
    if (train_leads(request)) {
        request->objective.outputs[0] = request->model;
        request->objective.outputs[1] = request->trace;
    }
    if (objective_read_data(&request->objective, work->machine, request->data, &work->data, error))
        return error->status;
    work->read_seconds = cli_seconds() - start;
    objective_apply(&request->objective, &request->options);
    return PASSEL_OK;
}

void workload_close(workload *work, train_request *request) {
    held_out_close(&work->test);
    passel_data_free(work->data);
    passel_model_free(work->initial);
    passel_design_free(work->design);
    passel_graph_free(work->graph);
    passel_machine_free(work->machine);
    objective_release(&request->objective);
}
