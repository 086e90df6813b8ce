#include "cli/paths.h"

#include <inttypes.h>

static const char HELP[] =
    "Write a binary copy of data, which every command maps in place of parsing.\v"
    "DATA is LIBSVM text or an earlier copy, plain or compressed, or - for stdin. Several files "
    "become one set of rows. The rows all have labels or, for predict, none has. Commands know the "
    "copy by its content, check all of it, and give the same results as from the text.\n\n"
    "Example:\n"
    "  passel convert part-*.svm.gz -o train.passel\n"
    "  passel train train.passel -o spam.model";

typedef struct {
    passel_files data;
    const char *output;
    bool json, quiet;
    int threads;
} convert_request;

static convert_request parse_request(int argc, char **argv) {
    convert_request request = {0};
    const cli_option options[] = {
        {"output", 'o', "FILE", "Write the copy here", true, .text = &request.output},
        cli_list_option(&request.data.listed),
        {"threads", 0, "N", "Workers (default: the usable cores)", .count = &request.threads},
        {"json", 0, NULL, "Print the data's shape on stdout as JSON", .flag = &request.json},
        {"quiet", 'q', NULL, "Print only errors on stderr", .flag = &request.quiet},
        {0},
    };
    cli_parse(&(cli_syntax){"DATA... -o FILE", HELP, options, .data = &request.data}, argc, argv);
    request.data.vet = cli_spare_path;
    request.data.context = (void *)request.output;
    return request;
}

static int report(const convert_request *request, passel_shape shape, double seconds) {
    if (request->json)
        return cli_print_json(json_pack("{sI sI sI sf}", "rows", (json_int_t)shape.rows, "features",
                                        (json_int_t)shape.features, "nonzeros",
                                        (json_int_t)shape.nonzeros, "seconds", seconds));
    if (!request->quiet)
        fprintf(stderr,
                "%" PRId64 " row%s, %" PRId64 " feature%s and %" PRId64
                " nonzero%s converted in %.2f s\n",
                shape.rows, cli_plural(shape.rows), shape.features, cli_plural(shape.features),
                shape.nonzeros, cli_plural(shape.nonzeros), seconds);
    return 0;
}

int command_convert(int argc, char **argv) {
    const convert_request request = parse_request(argc, argv);
    if (request.json && cli_is_dash(request.output)) {
        fputs("passel convert: only one of --json and the copy can go to stdout\n", stderr);
        return EXIT_USAGE;
    }
    const double start = cli_seconds();
    passel_error error;
    passel_machine *machine = NULL;
    passel_shape shape;
    bool failed = cli_spare_files(request.output, &request.data, &error) ||
                  passel_machine_open(NULL, request.threads, &machine, &error) ||
                  passel_convert(machine, &request.data, request.output, &shape, &error);
    passel_machine_free(machine);
    return failed ? cli_report(&error) : report(&request, shape, cli_seconds() - start);
}
