#include "cli/simulate.h"
#include "cli/stragglers.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Show how long an iteration takes when each node waits only for its neighbours, and recommend "
    "a degree.\v"
    "Theta is the mean iteration time, in mean task times. Without --degree a range of degrees is "
    "swept. With --data the agents really train, and the clock is simulated; the options after it "
    "are those of train.\n\n"
    "Example:\n"
    "  passel simulate --nodes 1000 --graph expander --degree 21 --times pareto\n"
    "  passel simulate --nodes 100 --times pareto --data train.svm --tol 0.03";

enum { DEFAULT_ITERATIONS = 10000, DEFAULT_EPOCHS = 256 };
static const double DEFAULT_TOLERANCE = 1e-2;

static const char *take_degree(void *context, const char *text, const char *end) {
    simulate_request *request = context;
    double degree = 0;
    if (!cli_number(text, end, &degree) || degree != floor(degree) || degree < 1 ||
        degree >= PASSEL_MAX_WORKERS || request->degree_count == MAX_ASKED_DEGREES)
        return "up to 128 whole numbers from 1 to 4095";
    request->degrees[request->degree_count++] = (int)degree;
    return NULL;
}

static bool has_training_options(const simulate_request *request) {
    const passel_options *options = &request->options;
    const objective_request *goal = &request->objective;
    return options->method || options->rule || options->rounds || options->step > 0 ||
           options->tolerance > 0 || options->c > 0 || options->shard_by_label || request->epochs ||
           goal->loss || goal->row_weights_path || goal->l1_ratio > 0 || goal->no_intercept ||
           goal->balanced || goal->listed || goal->class_weight_count > 0;
}

static const char *find_objection(const simulate_request *request) {
    const passel_options *options = &request->options;
    int nodes = request->scenario.nodes;
    if (!nodes && !stragglers_graph_path(&request->scenario.neighbours))
        return "--nodes N is required, unless the graph is a file";
    for (int k = 0; k < request->degree_count; k++)
        if (nodes && request->degrees[k] >= nodes)
            return "a degree must be less than the number of nodes";
    if (!request->data.count && has_training_options(request))
        return "the options of training need --data";
    if (request->objective.l1_ratio > 0)
        return "--l1-ratio must be 0: no rule with an L1 penalty runs among neighbours";
    return options->tolerance >= 1 ? "--tol must be below 1" : NULL;
}

static void settle(simulate_request *request, const char *program) {
    const char *objection = find_objection(request);
    if (objection) {
        fprintf(stderr, "%s: %s\n", program, objection);
        exit(EXIT_USAGE);
    }
    passel_options *options = &request->options;
    options->max_epochs = request->epochs ? request->epochs : DEFAULT_EPOCHS;
    options->tolerance = options->tolerance > 0 ? options->tolerance : DEFAULT_TOLERANCE;
    options->c = options->c > 0 ? options->c : passel_default_options().c;
    if (!options->method)
        options->method = options->rule ? "auto" : "dsm";
    /* Newton's method must not take over: it has no agents, and so no simulated time. */
    if (!strcmp(options->method, "auto") && (!options->rule || !strcmp(options->rule, "auto")))
        options->rule = options->step > 0 ? "sgd" : "dual";
}

void simulate_parse(int argc, char **argv, simulate_request *request) {
    *request = (simulate_request){.scenario.times.variability = 1,
                                  .iterations = DEFAULT_ITERATIONS,
                                  .options = passel_default_options()};
    passel_scenario *scenario = &request->scenario;
    passel_options *options = &request->options;
    options->tolerance = options->c = 0; /* until given */
    const cli_rows times = stragglers_times_rows(&scenario->times);
    const cli_rows objective = objective_rows(&request->objective);
    const cli_option table[] = {
        {"nodes", 0, "N", "Agents, up to 4096", .count = &scenario->nodes},
        stragglers_graph_rows(&scenario->neighbours).rows[0],
        {"degree", 0, "D,E", "In-neighbours of each agent", .list = {take_degree, request}},
        {"sweep", 0, NULL, "Sweep a range of degrees besides those", .flag = &request->sweep},
        {.included = times.rows},
        {"iterations", 0, "K", "To measure theta over (default 10000)",
         .count = &request->iterations},
        {"seed", 0, "S", "Of the expander and the times (default 0)", .whole = &scenario->seed},
        {"json", 0, NULL, "Print the results as one JSON object", .flag = &request->json},
        {"quiet", 'q', NULL, "Print no progress on stderr", .flag = &request->quiet},
        {"data", 0, "FILE...", "Train on this, with a shard for each agent",
         .files = &request->data},
        {"tol", 0, "T", "Time the way to within T, relative, of the optimum (default 1e-2)",
         .positive = &options->tolerance},
        {"epochs", 0, "N", "Stop after N epochs (default 256)", .count = &request->epochs},
        {"method", 0, "M", "dsm (default), sgd or auto", .text = &options->method},
        {"rule", 0, "R", "dual or sgd", .text = &options->rule},
        {"rounds", 0, "N", "Iterations in an epoch; 1 gives dsm whole subgradients",
         .count = &options->rounds},
        {"step", 0, "S", "The sgd rule's first step size", .positive = &options->step},
        {"shard-by-label", 0, NULL, "Make the shards unlike", .flag = &options->shard_by_label},
        {"cost", 'c', "C", "The loss's weight against the penalty (default 1)",
         .positive = &options->c},
        {.included = objective.rows},
        {0},
    };
    cli_parse(&(cli_syntax){NULL, HELP, table, NULL, 0}, argc, argv);
    settle(request, argv[0]);
}
