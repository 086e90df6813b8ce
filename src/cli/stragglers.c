#include "cli/stragglers.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

cli_rows stragglers_graph_rows(passel_neighbours *neighbours) {
    return (cli_rows){{
        {"graph", 0, "G",
         "Whom an agent waits for: expander (default), ring, clique, or a file of links",
         .text = &neighbours->kind},
        {"degree", 0, "D", "In-neighbours of each agent (default 4, or 1 in a ring)",
         .count = &neighbours->degree},
    }};
}

cli_rows stragglers_times_rows(passel_task_times *times) {
    return (cli_rows){{
        {"times", 0, "T", "How times vary: exponential (default), uniform or pareto",
         .text = &times->distribution},
        {"variability", 0, "V", "The share of a time that is random (default 1)",
         .fraction = &times->variability},
    }};
}

cli_rows stragglers_delay_rows(passel_options *options) {
    const cli_rows times = stragglers_times_rows(&options->delay_times);
    return (cli_rows){{
        {"delay", 0, "SECONDS", "Hold each replica up after each round, this long on average",
         .positive = &options->delay},
        times.rows[0],
        times.rows[1],
    }};
}

void stragglers_check_delay(const passel_options *options, const char *program) {
    const passel_task_times *times = &options->delay_times;
    if (options->delay > 0 || (!times->distribution && times->variability == 1))
        return;
    fprintf(stderr, "%s: --times and --variability shape the delays of --delay\n", program);
    exit(EXIT_USAGE);
}

/* A bare word that is no file is left to the library, which lists the kinds. */
const char *stragglers_graph_path(const passel_neighbours *neighbours) {
    const char *word = neighbours->kind;
    if (!word || !strcmp(word, "ring") || !strcmp(word, "expander") || !strcmp(word, "clique"))
        return NULL;
    return strpbrk(word, "/.-") || access(word, F_OK) == 0 ? word : NULL;
}

passel_status stragglers_read_graph(const passel_neighbours *neighbours, passel_graph **graph,
                                    passel_error *error) {
    const char *path = stragglers_graph_path(neighbours);
    return path ? passel_graph_read(path, graph, error) : PASSEL_OK;
}

void stragglers_use_graph(passel_neighbours *neighbours, const passel_graph *graph) {
    if (graph)
        *neighbours = (passel_neighbours){.degree = neighbours->degree, .graph = graph};
}
