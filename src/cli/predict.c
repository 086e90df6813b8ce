#include "cli/cli.h"
#include "cli/paths.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const char HELP[] =
    "Apply a model to data, and score it where there are labels.\v"
    "Each row of DATA gives one line with its predicted label. DATA is LIBSVM text, plain or "
    "compressed, or - for stdin. Its rows all have labels, or none has. Features that the model "
    "never saw are ignored. Accuracy, log loss and AUC go to stderr.\n\n"
    "Example:\n"
    "  passel predict spam.model test.svm -o labels.tsv --probabilities";

enum { MODEL, DATA, OPERAND_COUNT };

typedef struct {
    const char *paths[OPERAND_COUNT];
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
         "After the label, give each class's probability, in ascending label order",
         .flag = &request.probabilities},
        {"json", 0, NULL,
         "Print the metrics on stdout as JSON; predictions are then written only with -o",
         .flag = &request.json},
        {"threads", 0, "N", "Workers (default: the usable cores)", .count = &request.threads},
        {"quiet", 'q', NULL, "Print only warnings and errors on stderr", .flag = &request.quiet},
        {0},
    };
    cli_parse(&(cli_syntax){"MODEL DATA", HELP, options, request.paths, OPERAND_COUNT}, argc, argv);
    if (!request.output && !request.json)
        request.output = "-";
    return request;
}

static const char *contradiction(const predict_request *request) {
    if (cli_is_dash(request->paths[MODEL]) && cli_is_dash(request->paths[DATA]))
        return "MODEL and DATA cannot both be stdin";
    if (request->json &&
        (cli_is_dash(request->output) || (request->probabilities && !request->output)))
        return "--json takes stdout, so give the predictions a file with -o";
    return NULL;
}

static void print_warnings(const char *path, const passel_scores *scores) {
    const char *name = cli_input_name(path);
    if (scores->unknown_label_rows)
        fprintf(stderr,
                "%s:%" PRId64
                ": warning: the model has no label %.15g; such unknown labels are on %" PRId64
                " of %" PRId64 " rows, %s\n",
                name, scores->first_unknown_line, scores->first_unknown_label,
                scores->unknown_label_rows, scores->rows,
                isnan(scores->accuracy) ? "so there are no metrics: use the training file's labels"
                                        : "which count as errors and leave no log loss");
    if (scores->nonzeros && scores->unseen_nonzeros == scores->nonzeros)
        fprintf(stderr, "%s: warning: the model knows none of these features\n", name);
}

static void print_summary(const passel_scores *scores) {
    fprintf(stderr, "%" PRId64 " row%s", scores->rows, scores->rows == 1 ? "" : "s");
    if (!scores->labelled)
        fputs(" without labels", stderr);
    if (!isnan(scores->accuracy))
        fprintf(stderr, ": accuracy %.4f (majority rate %.4f)", scores->accuracy,
                scores->majority_rate);
    if (!isnan(scores->log_loss))
        fprintf(stderr, ", log loss %.4f", scores->log_loss);
    if (!isnan(scores->auc))
        fprintf(stderr, ", AUC %.4f", scores->auc);
    fputc('\n', stderr);
}

static json_t *metric(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *to_json(const passel_scores *scores) {
    json_t *object = json_pack("{sI sI sI}", "rows", (json_int_t)scores->rows, "nonzeros",
                               (json_int_t)scores->nonzeros, "unseen_nonzeros",
                               (json_int_t)scores->unseen_nonzeros);
    if (!scores->labelled)
        return object;
    json_t *metrics =
        json_pack("{so so so so sb sI}", "accuracy", metric(scores->accuracy), "majority_rate",
                  metric(scores->majority_rate), "log_loss", metric(scores->log_loss), "auc",
                  metric(scores->auc), "auc_approximate", scores->auc_approximate,
                  "unknown_label_rows", (json_int_t)scores->unknown_label_rows);
    if (json_object_update_new(object, metrics) == 0)
        return object;
    json_decref(object);
    return NULL;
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
    bool failed = cli_refuse_overwrite(request.output, request.paths[MODEL], &error) ||
                  cli_refuse_overwrite(request.output, request.paths[DATA], &error) ||
                  passel_machine_open(NULL, request.threads, &machine, &error) ||
                  passel_model_load(request.paths[MODEL], &model, &error) ||
                  passel_predict_file(machine, model, request.paths[DATA], request.output,
                                      request.probabilities, &scores, &error);
    passel_model_free(model);
    passel_machine_free(machine);
    if (failed)
        return cli_report(&error);
    print_warnings(request.paths[DATA], &scores);
    if (request.json)
        return cli_print_json(to_json(&scores));
    if (!request.quiet)
        print_summary(&scores);
    return 0;
}
