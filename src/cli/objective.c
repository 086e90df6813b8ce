#include "cli/objective.h"

#include "cli/paths.h"
#include "passel_ranks.h"

#include <stdlib.h>
#include <string.h>

static const char *add_class_weight(objective_request *request, passel_class_weight entry) {
    for (int64_t k = 0; k < request->class_weight_count; k++)
        if (request->class_weights[k].label == entry.label)
            return "one weight for each label";
    passel_class_weight *grown = reallocarray(
        request->class_weights, (size_t)request->class_weight_count + 1, sizeof *grown);
    if (!grown)
        return "no more weights than fit in memory";
    grown[request->class_weight_count++] = entry;
    request->class_weights = grown;
    return NULL;
}

static const char *take_class_weight(void *context, const char *text, const char *end) {
    static const char BALANCED[] = "balanced";
    objective_request *request = context;
    if (end - text == sizeof BALANCED - 1 && !memcmp(text, BALANCED, sizeof BALANCED - 1)) {
        request->balanced = true;
        return NULL;
    }
    passel_class_weight entry = {0};
    const char *colon = memchr(text, ':', (size_t)(end - text));
    if (!colon || !cli_number(text, colon, &entry.label) ||
        !cli_number(colon + 1, end, &entry.weight))
        return "'balanced' or pairs of LABEL:WEIGHT, as in 1:5,-1:0.5";
    return entry.weight < 0 ? "weights of 0 or more" : add_class_weight(request, entry);
}

cli_rows objective_rows(objective_request *request) {
    return (cli_rows){{
        {"loss", 0, "LOSS", "logistic (default), hinge, squared-hinge, or squared for regression",
         .text = &request->loss},
        {"l1-ratio", 0, "R", "The penalty's share of L1: from 0, the default, to 1, the sparsest",
         .fraction = &request->l1_ratio},
        {"no-intercept", 0, NULL, "Fix the intercept at 0", .flag = &request->no_intercept},
        {"class-weight", 0, "W",
         "'balanced', so that the classes count alike, or LABEL:WEIGHT,... (default 1 each)",
         .list = {take_class_weight, request}},
        {"row-weights", 0, "FILE", "One weight a line, for each row of DATA (default 1 each)",
         .text = &request->row_weights_path},
        cli_list_option(&request->listed),
    }};
}

bool objective_is_regression(const objective_request *request) {
    return request->loss && !strcmp(request->loss, "squared");
}

void objective_apply(const objective_request *request, passel_options *options) {
    options->loss = request->loss;
    options->l1_ratio = request->l1_ratio;
    options->intercept = !request->no_intercept;
    options->balanced = request->balanced;
    options->class_weights = request->class_weights;
    options->class_weight_count = request->class_weight_count;
    options->row_weights = request->row_weights;
}

static passel_status spare_listed(const char *path, void *context, passel_error *error) {
    const objective_request *request = context;
    return cli_refuse_overwrite(request->outputs[0], path, error)
               ? error->status
               : cli_refuse_overwrite(request->outputs[1], path, error);
}

/* The weights go first, so that a fault in them does not wait for a long read. */
passel_status objective_read_data(objective_request *request, const passel_machine *machine,
                                  passel_files files, passel_data **data, passel_error *error) {
    const char *weights_path = request->row_weights_path;
    int64_t count = 0;
    passel_status status =
        weights_path ? passel_row_weights_read(weights_path, &request->row_weights, &count, error)
                     : PASSEL_OK;
    files.listed = request->listed;
    files.vet = spare_listed;
    files.context = request;
    if (passel_machine_agree(machine, status, error) ||
        passel_data_read_files(machine, &files, data, error))
        return error->status;
    return cli_check_row_count(weights_path, "weight", count, *data, error);
}

void objective_release(objective_request *request) {
    free(request->class_weights);
    free(request->row_weights);
}
