#include "cli/train_options.h"

#include "cli/paths.h"
#include "cli/signals.h"
#include "cli/stragglers.h"

#include <stdlib.h>

static const char HELP[] =
    "Fit a linear model, and prove how near the optimum it is.\v"
    "DATA is LIBSVM text or the output of 'passel convert', plain or compressed, or - for stdin. "
    "Several files are one set of rows. More than two classes train "
    "one-vs-rest. The exit status is 0 when done, 1 after bad data or a failed read or write, 2 "
    "after wrong usage, 3 if progress stopped short of --tol, and 128 plus the number of a "
    "signal that stopped it.\n\n"
    "Example:\n"
    "  passel train train.svm.gz -o spam.model -c 10 --tol 1e-6";

cli_rows train_fitting_rows(train_request *request) {
    passel_options *options = &request->options;
    const cli_rows graph = stragglers_graph_rows(&options->neighbours);
    return (cli_rows){{
        {"tol", 0, "T",
         "Stop once the objective is proven within T, relative, of the optimum (default 1e-4)",
         .positive = &options->tolerance},
        {"epochs", 0, "N", "Stop after N epochs for each class", .count = &request->epochs},
        {"max-seconds", 0, "S", "Stop after about S seconds of fitting",
         .positive = &options->max_seconds},
        {"checkpoint", 0, "FILE",
         "Save the state here as it goes; the same command resumes from it",
         .text = &options->checkpoint},
        {"threads", 0, "N", "Workers (default: the usable cores)", .count = &request->threads},
        {"replicas", 0, "K", "Copies of the model (default: from the machine and the data)",
         .count = &options->replicas},
        {"machine", 0, "FILE.xml", "Plan as on this hwloc topology, and run here unpinned",
         .text = &request->machine},
        {"seed", 0, "S", "Seed of the random choices (default 0)", .whole = &options->seed},
        {"deterministic", 0, NULL,
         "Give the same model bytes on any number of cores; --threads then defaults to 8",
         .flag = &options->deterministic},
        {"method", 0, "M",
         "auto, sgd, hogwild, cyclades, cyclades-hot, hogwild++, cyclades++, lms, dsm, "
         "round-robin, mini-batch, admm, psra-hgadmm, admmlib or ad-admm",
         .text = &options->method},
        {"rule", 0, "R", "auto, dual, newton, proximal, sgd or admm", .text = &options->rule},
        {"schedule", 0, "S",
         "auto, serial, lock-free, hot-cold, cyclades, cyclades-hot, round-robin or mini-batch",
         .text = &options->schedule},
        {"exchange", 0, "E",
         "auto, all-reduce, sampled, token, neighbours, groups, leader-ring or master",
         .text = &options->exchange},
        {"all-reduce", 0, "A", "Across ranks: auto, dense, ring or psr",
         .text = &options->all_reduce},
        {"rounds", 0, "N", "Exchanges in an epoch (default: the rule's choice)",
         .count = &options->rounds},
        {"group-size", 0, "N",
         "ADMM: the hosts or ranks that go on without the rest (default: half)",
         .count = &options->group_size},
        {"staleness", 0, "N", "ADMM: the groups in a row that one may miss (default 5)",
         .count = &options->staleness},
        {"step", 0, "S", "The sgd rule's first step size (default: from the data)",
         .positive = &options->step},
        {"batch", 0, "N", "Rows in a Cyclades batch or a mini-batch (default: from the data)",
         .count = &options->batch_rows},
        {"design", 0, "FILE", "Mix the replicas by this saved design", .text = &request->design},
        {"strategy", 0, "S", "Mix by a design of this strategy; see 'passel design --help'",
         .text = &options->strategy},
        {"budget", 0, "F", "Mix by a design that costs at most this fraction of all links",
         .positive = &options->budget},
        graph.rows[0],
        graph.rows[1],
        {"shard-by-label", 0, NULL,
         "Sort the rows by label first, to see the effect of unlike shards",
         .flag = &options->shard_by_label},
        {"kernels", 0, "SET", "auto, portable, avx2 or avx512", .text = &options->kernels},
        {"json", 0, NULL, "Print the report on stdout as JSON", .flag = &request->json},
        {"quiet", 'q', NULL, "Print only warnings and errors on stderr", .flag = &request->quiet},
    }};
}

void train_settle(train_request *request, const char *program) {
    if (request->json + cli_is_dash(request->model) + cli_is_dash(request->trace) > 1) {
        fprintf(stderr, "%s: only one of --json, the model and the trace can go to stdout\n",
                program);
        exit(EXIT_USAGE);
    }
    passel_options *options = &request->options;
    objective_apply(&request->objective, options);
    options->max_epochs = request->epochs;
    options->should_stop = options->checkpoint ? signals_came : NULL;
    options->stop_interrupts = true;
    options->prove_every_epoch = request->trace || request->test.count;
    if (options->deterministic && !request->threads && !request->machine &&
        (options->replicas || !stragglers_graph_path(&options->neighbours)))
        request->threads = options->replicas ? options->replicas : PASSEL_DETERMINISTIC_WORKERS;
}

train_request train_parse(int argc, char **argv) {
    train_request request = {.options = passel_default_options()};
    passel_options *options = &request.options;
    const cli_rows objective = objective_rows(&request.objective);
    const cli_rows fitting = train_fitting_rows(&request);
    const cli_rows delays = stragglers_delay_rows(options);
    const cli_option table[] = {
        {"output", 'o', "MODEL", "Write the model here", true, .text = &request.model},
        {"cost", 'c', "C", "The loss's weight against the penalty (default 1)",
         .positive = &options->c},
        {.included = objective.rows},
        {"init", 0, "MODEL", "Start from this model's weights", .text = &request.initial},
        {"test", 0, "FILE...", "Prove the gap after every epoch, and score the model on these rows",
         .files = &request.test},
        {.included = fitting.rows},
        {.included = delays.rows},
        {"trace", 0, "FILE", "Prove the gap after every epoch, and write a CSV row for each",
         .text = &request.trace},
        {"profile", 0, NULL, "Report barriers and the busiest workers' CPU time in the JSON",
         .flag = &options->profile},
        {0},
    };
    cli_parse(&(cli_syntax){"DATA... -o MODEL", HELP, table, .data = &request.data}, argc, argv);
    stragglers_check_delay(options, argv[0]);
    train_settle(&request, argv[0]);
    return request;
}
