#include "base/error.h"
#include "design/strategy.h"

#include <stdlib.h>

passel_status passel_graph_of_layout(const passel_layout *layout, passel_graph **graph,
                                     passel_error *error) {
    int domains = layout->domain_count;
    double *costs = calloc((size_t)domains * domains, sizeof *costs);
    if (!costs)
        return FAIL_NO_MEMORY(error);
    int nodes = 0;
    double *next = costs;
    for (int from = 0; from < domains; from++) {
        if (layout->domains[from].worker_count == 0)
            continue;
        nodes++;
        for (int to = 0; to < domains; to++)
            if (layout->domains[to].worker_count > 0)
                *next++ = layout->link_costs[from * domains + to];
    }
    passel_status status = graph_create_complete(nodes, costs, graph, error);
    free(costs);
    return status;
}

int passel_graph_nodes(const passel_graph *graph) {
    return graph->nodes;
}

void passel_graph_free(passel_graph *graph) {
    graph_free(graph);
}

static passel_status read_options(const passel_design_options *options, design_request *request,
                                  passel_error *error) {
    const char *model_name = options->cost_model ? options->cost_model : "hop";
    const char *strategy_name = options->strategy ? options->strategy : "columns";
    int model = mixing_find_name(COST_MODEL_NAMES, COST_MODEL_COUNT, model_name);
    int strategy = mixing_find_name(STRATEGY_NAMES, STRATEGY_COUNT, strategy_name);
    if (model < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "unknown cost model '%s'; choose matchings, unicast, hop or broadcast",
                    model_name);
    if (strategy < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "unknown strategy '%s'; choose vanilla, periodic, matcha, fastest, greedy, "
                    "sparsify, lms or columns",
                    strategy_name);
    *request = (design_request){(mixing_strategy)strategy,
                                (cost_model)model,
                                options->budget,
                                options->seed,
                                options->compare,
                                options->quick,
                                {options->should_stop, options->stop_context}};
    return design_check_budget(options->budget, error);
}

passel_status passel_design_check_options(const passel_design_options *options,
                                          passel_error *error) {
    design_request request;
    return read_options(options, &request, error);
}

passel_status passel_design_make(const passel_graph *graph, const passel_design_options *options,
                                 passel_design **design, passel_error *error) {
    design_request request;
    passel_status status = read_options(options, &request, error);
    return status == PASSEL_OK ? design_for_graph(graph, &request, design, error) : status;
}

passel_design_summary passel_design_describe(const passel_design *design) {
    return design->compared[design->compared_count - 1];
}

const passel_design_summary *passel_design_comparison(const passel_design *design, int *count) {
    *count = design->compared_count;
    return design->compared;
}

void passel_design_free(passel_design *design) {
    if (!design)
        return;
    arena memory = design->memory;
    arena_release(&memory);
}
