#include "cli/cli.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    const char *summary;
    int (*run)(int argc, char **argv);
} COMMANDS[] = {
    {"train", "Fit a linear model, and prove its accuracy", command_train},
    {"cv", "Choose C by cross-validation, and fit with it", command_cv},
    {"predict", "Apply a model to data, and score it where there are labels", command_predict},
    {"convert", "Write a binary copy of data, which needs no parsing", command_convert},
    {"export", "Write a model as a table, or for LIBLINEAR", command_export},
    {"topology", "Show NUMA domains, workers, replicas and link costs", command_topology},
    {"design", "Design the mixing of replicas for a graph or a machine", command_design},
    {"inspect", "Describe a model, or data and the method that suits it", command_inspect},
    {"compare", "Time methods and thread counts to a common accuracy", command_compare},
    {"simulate", "Show what stragglers cost on a graph, and choose its degree", command_simulate},
    {0},
};

static void print_help(FILE *stream) {
    fputs("Usage: passel COMMAND [OPTION...]\n"
          "Train sparse linear models on every core, to a proven accuracy.\n\n",
          stream);
    for (int i = 0; COMMANDS[i].name; i++)
        fprintf(stream, "  %-10s %s\n", COMMANDS[i].name, COMMANDS[i].summary);
    fputs("\n'passel COMMAND --help' lists a command's options; 'passel --version' the version.\n\n"
          "Example:\n"
          "  passel train train.svm -o spam.model\n"
          "  passel predict spam.model test.svm -o labels.txt\n",
          stream);
}

static int dispatch(int argc, char **argv) {
    if (argc < 2) {
        print_help(stderr);
        return EXIT_USAGE;
    }
    const char *word = argv[1];
    if (!strcmp(word, "--help") || !strcmp(word, "-h") || !strcmp(word, "help")) {
        print_help(stdout);
        return 0;
    }
    if (!strcmp(word, "--version") || !strcmp(word, "-V")) {
        puts(argp_program_version);
        return 0;
    }
    for (int i = 0; COMMANDS[i].name; i++) {
        if (strcmp(word, COMMANDS[i].name) != 0)
            continue;
        static char program[64];
        snprintf(program, sizeof program, "passel %s", word);
        argv[1] = program;
        return COMMANDS[i].run(argc - 1, argv + 1);
    }
    fprintf(stderr, "passel: unknown command '%s'; see 'passel --help'\n", word);
    return EXIT_USAGE;
}

int main(int argc, char **argv) {
    cli_start();
    /* hwloc's plugins find devices, which Passel has no use for, and take milliseconds to load. */
    setenv("HWLOC_PLUGINS_PATH", "", 0);
    return cli_finish(dispatch(argc, argv));
}
