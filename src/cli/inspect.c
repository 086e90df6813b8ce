#include "cli/inspect.h"

#include "cli/paths.h"

static const char HELP[] =
    "Describe a model, or a data set and how its rows conflict under parallel SGD.\v"
    "For a model, Passel's or LIBLINEAR's, the report gives its options, its gap, its sparsity and "
    "its largest weights.\n\n"
    "Two rows conflict when they share a feature. For data the report gives the shape, the "
    "classes, how "
    "often features occur, Hogwild!'s sparsity measures, the conflict components that Cyclades "
    "would find, and which method suits the data on this machine.\n\n"
    "Example:\n"
    "  passel inspect train.svm.gz --threads 16\n"
    "  passel inspect spam.model --top 20";

static json_t *classes_json(const passel_inspection *found) {
    json_t *classes = json_array();
    for (int64_t k = 0; k < found->class_count; k++)
        classes = cli_appended(classes, json_pack("{sf sI}", "label", found->classes[k].label,
                                                  "rows", (json_int_t)found->classes[k].rows));
    return classes;
}

// clang-format off
static json_t *frequencies_json(const passel_frequencies *spread) {
    json_t *bands = json_array();
    for (int i = 0; i < spread->band_count; i++)
        bands = cli_appended(bands, json_pack("{sI sI sI sI}",
            "least", (json_int_t)spread->bands[i].least,
            "most", (json_int_t)spread->bands[i].most,
            "features", (json_int_t)spread->bands[i].features,
            "nonzeros", (json_int_t)spread->bands[i].nonzeros));
    return json_pack("{sI sI sI sI so}",
        "median", (json_int_t)spread->median,
        "percentile_90", (json_int_t)spread->percentile_90,
        "percentile_99", (json_int_t)spread->percentile_99,
        "most", (json_int_t)spread->most,
        "bands", bands);
}

static json_t *batches_json(const passel_inspection *found) {
    json_t *batches = json_array();
    for (const passel_batch *batch = found->batches; batch < found->batches + found->batch_count;
         batch++)
        batches = cli_appended(batches, json_pack("{si si si sI s{sf sf} s{sf sf}}",
            "rows", batch->rows,
            "batches", batch->batches,
            "hot_features", batch->hot_features,
            "hot_nonzeros", (json_int_t)batch->hot_nonzeros,
            "with_hot", "components", batch->with_hot.count, "largest", batch->with_hot.largest,
            "without_hot", "components", batch->without_hot.count,
                           "largest", batch->without_hot.largest));
    return batches;
}

static json_t *inspection_json(const passel_inspection *found) {
    const passel_sparsity *sparsity = &found->sparsity;
    return json_pack("{sI sI sI sI sf sf so so sI sf sf sf sb sf sf so ss ss ss}",
        "rows", (json_int_t)found->shape.rows,
        "features", (json_int_t)found->shape.features,
        "nonzeros", (json_int_t)found->shape.nonzeros,
        "empty_rows", (json_int_t)found->empty_rows,
        "least_label", found->least_label,
        "greatest_label", found->greatest_label,
        "classes", classes_json(found),
        "frequencies", frequencies_json(&found->frequencies),
        "omega", (json_int_t)sparsity->omega,
        "delta", sparsity->delta,
        "rho", sparsity->rho,
        "rho_at_most", sparsity->rho_at_most,
        "rho_sampled", sparsity->rho < sparsity->rho_at_most,
        "mean_rho", sparsity->mean_rho,
        "shared_features", sparsity->shared_features,
        "batches", batches_json(found),
        "sgd_method", found->advice.method,
        "sgd_options", inspect_advised_options(&found->advice).text,
        "reason", found->advice.reason);
}
// clang-format on

int command_inspect(int argc, char **argv) {
    passel_files files = {0};
    const char *xml_path = NULL;
    int threads = 0;
    uint64_t seed = 0, top = 10;
    bool json = false;
    const cli_option options[] = {
        {"threads", 0, "N", "Advise for N workers (default: the usable cores)", .count = &threads},
        {"machine", 0, "FILE.xml", "Advise for this hwloc topology", .text = &xml_path},
        {"seed", 0, "S", "Of the sampled rows (default 0)", .whole = &seed},
        {"top", 0, "N", "Show a model's N largest weights (default 10)", .whole = &top},
        cli_list_option(&files.listed),
        {"json", 0, NULL, "Print one JSON object", .flag = &json},
        {0},
    };
    cli_parse(&(cli_syntax){"DATA...|MODEL", HELP, options, .data = &files}, argc, argv);
    passel_error error;
    passel_machine *machine = NULL;
    passel_data *data = NULL;
    passel_model *model = NULL;
    passel_inspection *found = NULL;
    int status = 0;
    if (passel_machine_open(xml_path, threads, &machine, &error) ||
        (files.count > 1 || files.listed
             ? passel_data_read_files(machine, &files, &data, &error)
             : passel_read_model_or_data(machine, *files.paths, &model, &data, &error)) ||
        (!model && passel_inspect(machine, data, seed, &found, &error)))
        status = cli_report(&error);
    else if (model)
        status = inspect_model(model, top, json);
    else if (json)
        status = cli_print_json(inspection_json(found));
    else
        inspect_print(found);
    passel_inspection_free(found);
    passel_model_free(model);
    passel_data_free(data);
    passel_machine_free(machine);
    return status;
}
