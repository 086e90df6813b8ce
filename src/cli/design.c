#include "cli/cli.h"
#include "cli/paths.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

static const char HELP[] =
    "Design which replicas exchange in a round, and with what weights, for the lowest cost until "
    "they agree.\v"
    "A graph has one link a line, as 'u v cost', with nodes counted from 0. A machine's nodes are "
    "its NUMA domains that have workers. The table compares the strategy with the simpler ones by "
    "cost x K, the cost of a round times the rounds needed, K = 1 / (1 - sqrt(rho))^2.\n\n"
    "Example:\n"
    "  printf '0 1 1\\n1 2 1\\n2 3 1\\n0 3 5\\n' > ring.edges\n"
    "  passel design --graph ring.edges -o ring.json --dot ring.dot";

typedef struct {
    const char *graph, *machine, *saved, *output, *dot;
    int threads;
    bool measure, alone, json;
    passel_design_options options;
} arguments;

static bool is_stdout(const char *path) {
    return path && strcmp(path, "-") == 0;
}

static const char *find_misuse(const arguments *given) {
    const passel_design_options *options = &given->options;
    if (!!given->graph + !!given->machine + given->measure + !!given->saved != 1)
        return "give one of --graph FILE, --machine FILE.xml, --measure and --design FILE";
    if (!given->output && !given->saved)
        return "--output DESIGN is required";
    if (given->threads && !given->machine && !given->measure)
        return "--threads applies to --machine and --measure";
    if (given->saved &&
        (options->strategy || options->cost_model || options->budget > 0 || options->seed))
        return "--design shows a saved design as it is, and takes no option that would change it";
    if (is_stdout(given->output) + is_stdout(given->dot) + given->json > 1)
        return "only one of --output, --dot and --json can use stdout";
    return NULL;
}

static passel_status check_output(const arguments *given, const char *path, passel_error *error) {
    if (path &&
        (cli_refuse_overwrite(path, given->graph, error) ||
         cli_refuse_overwrite(path, given->machine, error) ||
         cli_refuse_overwrite(path, given->saved, error) || passel_check_writable(path, error)))
        return error->status;
    return PASSEL_OK;
}

static passel_status read_graph(const arguments *given, passel_graph **graph, passel_error *error) {
    if (given->graph)
        return passel_graph_read(given->graph, graph, error);
    passel_machine *machine = NULL;
    passel_status status = passel_machine_open(given->machine, given->threads, &machine, error);
    if (status == PASSEL_OK && given->measure)
        status = passel_machine_measure(machine, error);
    if (status == PASSEL_OK)
        status = passel_graph_of_layout(passel_machine_layout(machine), graph, error);
    passel_machine_free(machine);
    return status;
}

static passel_status obtain(const arguments *given, passel_design **design, passel_error *error) {
    if (given->saved)
        return passel_design_load(given->saved, design, error);
    passel_graph *graph = NULL;
    passel_status status = read_graph(given, &graph, error);
    if (status == PASSEL_OK)
        status = passel_design_make(graph, &given->options, design, error);
    passel_graph_free(graph);
    return status;
}

static void print_row(FILE *stream, const passel_design_summary *row,
                      const passel_design_summary *chosen, double budget) {
    fprintf(stream, "%-9s ", row->strategy);
    if (!isfinite(row->objective)) {
        fputs("no design within the budget converges\n", stream);
        return;
    }
    fprintf(stream, "%7.4f %11.5g %9.6f %11.5g %9.3g %10d %8.3f%s\n", row->budget, row->cost,
            row->rho, row->objective,
            chosen->objective > 0 ? row->objective / chosen->objective : 1, row->candidates,
            row->seconds, budget > 0 && row->budget > budget ? "  over budget" : "");
}

static void print_table(FILE *stream, const passel_design *design, double budget) {
    passel_design_summary chosen = passel_design_describe(design);
    fprintf(stream, "Nodes %d, cost model %s\n\n%-9s %7s %11s %9s %11s %9s %10s %8s\n",
            chosen.nodes, chosen.cost_model, "strategy", "budget", "cost", "rho", "cost x K",
            "relative", "candidates", "seconds");
    int count = 0;
    const passel_design_summary *rows = passel_design_comparison(design, &count);
    for (int i = 0; i < count; i++)
        print_row(stream, &rows[i], &chosen, budget);
    if (!isnan(chosen.rho_bound))
        fprintf(stream, "\nProven for the candidates tried at this budget: rho >= %.6f\n",
                chosen.rho_bound);
}

static json_t *summary_json(const passel_design_summary *row) {
    return json_pack("{s:s, s:s, s:i, s:i, s:f, s:f, s:o, s:f, s:o, s:f}", "strategy",
                     row->strategy, "cost_model", row->cost_model, "nodes", row->nodes,
                     "candidates", row->candidates, "budget", row->budget, "rho", row->rho,
                     "rho_bound", cli_finite_or_null(row->rho_bound), "cost", row->cost,
                     "objective", cli_finite_or_null(row->objective), "seconds", row->seconds);
}

static int print_json(const passel_design *design) {
    int count = 0;
    const passel_design_summary *rows = passel_design_comparison(design, &count);
    json_t *report = summary_json(&rows[count - 1]);
    bool failed = json_object_set_new(report, "comparison", json_array()) != 0;
    for (int i = 0; i < count && !failed; i++)
        failed = json_array_append_new(json_object_get(report, "comparison"),
                                       summary_json(&rows[i])) != 0;
    if (failed)
        json_decref(report);
    return cli_print_json(failed ? NULL : report);
}

static int run(const arguments *given) {
    passel_error error;
    passel_design *design = NULL;
    int status = 0;
    if (passel_design_check_options(&given->options, &error) ||
        cli_refuse_overwrite(given->dot, is_stdout(given->output) ? NULL : given->output, &error) ||
        check_output(given, given->output, &error) || check_output(given, given->dot, &error) ||
        obtain(given, &design, &error) ||
        (given->dot && passel_design_export_dot(design, given->dot, &error)) ||
        (given->output && passel_design_save(design, given->output, &error)))
        status = cli_report(&error);
    else if (given->json)
        status = print_json(design);
    else
        print_table(is_stdout(given->output) || is_stdout(given->dot) ? stderr : stdout, design,
                    given->options.budget);
    passel_design_free(design);
    return status;
}

int command_design(int argc, char **argv) {
    arguments given = {0};
    const cli_option options[] = {
        {"graph", 0, "FILE", "Design for this edge list", .text = &given.graph},
        {"machine", 0, "FILE.xml", "Design for this hwloc topology", .text = &given.machine},
        {"measure", 0, NULL, "Design for this machine, from timed transfers between its domains",
         .flag = &given.measure},
        {"design", 0, "FILE", "Check and show a saved design instead", .text = &given.saved},
        {"output", 'o', "DESIGN", "Write the design here, as JSON", .text = &given.output},
        {"cost-model", 0, "MODEL", "hop (default), matchings, unicast or broadcast",
         .text = &given.options.cost_model},
        {"strategy", 0, "NAME",
         "vanilla, periodic, matcha, fastest, greedy, sparsify, lms or columns (default)",
         .text = &given.options.strategy},
        {"budget", 0, "F", "A round's mean cost, as a fraction of every link's (default: the best)",
         .positive = &given.options.budget},
        {"threads", 0, "N", "Workers on the machine (default: one for each physical core)",
         .count = &given.threads},
        {"seed", 0, "S", "For the random candidates (default 0)", .whole = &given.options.seed},
        {"dot", 0, "FILE", "Also write the design for Graphviz", .text = &given.dot},
        {"quick", 0, NULL, "Make the design that train makes for itself, in milliseconds",
         .flag = &given.options.quick},
        {"no-compare", 0, NULL, "Leave the other strategies out of the table",
         .flag = &given.alone},
        {"json", 0, NULL, "Print one JSON object", .flag = &given.json},
        {0},
    };
    cli_parse(&(cli_syntax){.help = HELP, .options = options}, argc, argv);
    given.options.compare = !given.alone && !given.options.quick;
    const char *misuse = find_misuse(&given);
    if (!misuse)
        return run(&given);
    fprintf(stderr, "passel design: %s\n", misuse);
    return EXIT_USAGE;
}
