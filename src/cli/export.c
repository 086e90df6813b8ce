#include "cli/cli.h"
#include "cli/paths.h"

#include <stdio.h>
#include <string.h>

static const char HELP[] = "Write a model's weights as text.\v"
                           "The tsv table has a header, the intercept, and a row for each feature "
                           "that has a nonzero weight, "
                           "under its index in the data. There is one column for two classes, else "
                           "one for each class. The "
                           "liblinear format is a model that LIBLINEAR's predict reads.\n\n"
                           "Example:\n"
                           "  passel export spam.model --format tsv -o weights.tsv";

int command_export(int argc, char **argv) {
    const char *model_path = NULL, *format = "tsv", *output = "-";
    const cli_option options[] = {
        {"format", 0, "FORMAT", "tsv, the default, or liblinear", .text = &format},
        {"output", 'o', "FILE", "Write here instead of to stdout", .text = &output},
        {0},
    };
    cli_parse(&(cli_syntax){"MODEL", HELP, options, &model_path, 1}, argc, argv);
    bool tsv = !strcmp(format, "tsv");
    if (!tsv && strcmp(format, "liblinear") != 0) {
        fprintf(stderr, "passel export: --format takes tsv or liblinear, not '%s'\n", format);
        return EXIT_USAGE;
    }
    passel_error error;
    passel_model *model = NULL;
    bool failed =
        cli_refuse_overwrite(output, model_path, &error) ||
        passel_model_load(model_path, &model, &error) ||
        (tsv ? passel_model_export_tsv : passel_model_export_liblinear)(model, output, &error);
    passel_model_free(model);
    return failed ? cli_report(&error) : 0;
}
