#include "cli/cli.h"
#include "cli/paths.h"
#include "cli/scores.h"

static const char HELP[] =
    "Apply a model to data, and score it where there are labels.\v"
    "MODEL is Passel's or LIBLINEAR's. Each row of DATA gives one line with its predicted label or "
    "value. DATA is LIBSVM text or the output of 'passel convert', plain or compressed, or - for "
    "stdin. Several files are one set, whose rows all have labels, or "
    "none has. Features that the model never saw are ignored. Accuracy, log loss and AUC, or RMSE "
    "and R^2, go to stderr.\n\n"
    "Example:\n"
    "  passel predict spam.model test.svm -o labels.tsv --probabilities";

typedef struct {
    const char *model;
    passel_files data;
    const char *output; /* NULL to write no predictions */
    bool probabilities, json, quiet;
    int threads;
} predict_request;

static predict_request parse_request(int argc, char **argv) {
    predict_request request = {0};
    const cli_option options[] = {
        {"output", 'o', "FILE", "Write the predictions here instead of to stdout",
         .text = &request.output},
        {"probabilities", 0, NULL,
         "For the logistic loss: after the label, each class's probability, in ascending label "
         "order",
         .flag = &request.probabilities},
        {"json", 0, NULL,
         "Print the metrics on stdout as JSON; predictions are then written only with -o",
         .flag = &request.json},
        cli_list_option(&request.data.listed),
        {"threads", 0, "N", "Workers (default: the usable cores)", .count = &request.threads},
        {"quiet", 'q', NULL, "Print only warnings and errors on stderr", .flag = &request.quiet},
        {0},
    };
    cli_parse(&(cli_syntax){"MODEL DATA...", HELP, options, &request.model, 1, &request.data}, argc,
              argv);
    if (!request.output && !request.json)
        request.output = "-";
    request.data.vet = cli_spare_path;
    request.data.context = (void *)request.output;
    return request;
}

static const char *contradiction(const predict_request *request) {
    if (cli_is_dash(request->model) && cli_stdin_among(&request->data))
        return "MODEL and DATA cannot both be stdin";
    if (request->json &&
        (cli_is_dash(request->output) || (request->probabilities && !request->output)))
        return "--json takes stdout, so give the predictions a file with -o";
    return NULL;
}

static int report(const predict_request *request, const passel_model *model,
                  const passel_scores *scores) {
    scores_warn(cli_input_name(request->data.paths[0]), model, scores);
    if (request->json)
        return cli_print_json(scores_json(scores, passel_model_describe(model).class_count == 0));
    if (!request->quiet)
        scores_print(scores);
    return 0;
}

int command_predict(int argc, char **argv) {
    const predict_request request = parse_request(argc, argv);
    if (contradiction(&request)) {
        fprintf(stderr, "passel predict: %s\n", contradiction(&request));
        return EXIT_USAGE;
    }
    passel_error error;
    passel_machine *machine = NULL;
    passel_model *model = NULL;
    passel_scores scores;
    bool failed = cli_refuse_overwrite(request.output, request.model, &error) ||
                  cli_spare_files(request.output, &request.data, &error) ||
                  passel_machine_open(NULL, request.threads, &machine, &error) ||
                  passel_model_load(request.model, &model, &error) ||
                  passel_predict_files(machine, model, &request.data, request.output,
                                       request.probabilities, &scores, &error);
    int status = failed ? cli_report(&error) : report(&request, model, &scores);
    passel_model_free(model);
    passel_machine_free(machine);
    return status;
}
