/* The options that say who waits for whom, and how task times vary. */
#ifndef PASSEL_CLI_STRAGGLERS_H
#define PASSEL_CLI_STRAGGLERS_H

#include "cli/cli.h"

/* --graph and --degree. Until it is loaded, a file's path stands in `kind`. */
cli_rows stragglers_graph_rows(passel_neighbours *neighbours);
/* --times and --variability. */
cli_rows stragglers_times_rows(passel_task_times *times);
/* Those two and --delay. */
cli_rows stragglers_delay_rows(passel_options *options);
/* Exits if there are times to draw from, but no delay. */
void stragglers_check_delay(const passel_options *options, const char *program);

/* The path that --graph gave, or NULL. */
const char *stragglers_graph_path(const passel_neighbours *neighbours);
/* Reads the graph if it is a file. The caller frees `*graph`. */
passel_status stragglers_read_graph(const passel_neighbours *neighbours, passel_graph **graph,
                                    passel_error *error);
/* Puts it in place of its path, unless it is NULL. */
void stragglers_use_graph(passel_neighbours *neighbours, const passel_graph *graph);

#endif
