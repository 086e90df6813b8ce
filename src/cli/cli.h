/* What the commands share. They reach the library through passel.h alone. */
#ifndef PASSEL_CLI_CLI_H
#define PASSEL_CLI_CLI_H

#include "passel.h"

#include <argp.h>
#include <jansson.h>

enum { EXIT_FAULT = 1, EXIT_USAGE = 2, EXIT_STALLED = 3 };

/* Items between commas; the option can also be repeated. `take` gets each item, and returns NULL
 * or what the option takes instead. */
typedef struct {
    const char *(*take)(void *context, const char *text, const char *end);
    void *context;
} cli_list;

/* One row feeds both parsing and --help. Set exactly one destination. */
typedef struct cli_option {
    const char *name;
    char letter;
    const char *placeholder; /* NULL for a flag */
    const char *help;
    bool required;
    bool *flag;
    const char **text;
    double *positive; /* a finite number above 0 */
    int *count;       /* a whole number from 1 */
    uint64_t *whole;  /* a whole number from 0 */
    double *fraction; /* from 0 to 1 */
    cli_list list;
    passel_files *files; /* the words after it too, unless the command still lacks its DATA */
    const struct cli_option *included; /* alone in its row: a table that takes the row's place */
} cli_option;

/* A table that several commands include. */
typedef struct {
    cli_option rows[40];
} cli_rows;

typedef struct {
    const char *operand_names; /* as in "MODEL DATA" */
    const char *help;          /* the summary, then \v, then an example */
    const cli_option *options; /* ends with {0} */
    const char **operands;
    int operand_count;
    passel_files *data; /* NULL, or one or more further operands, side by side */
} cli_syntax;

/* Runs before the libraries start: see capped.c. */
void cli_fit_under_cap(int argc, char **argv, char **environment);
void cli_start(void);
/* Warns when a control group's limit on memory is near. */
void cli_watch_memory(void);
/* Flushes stdout, and returns the exit status. */
int cli_finish(int status);
/* Exits after --help, and with EXIT_USAGE after wrong usage. Files point into `argv`. */
void cli_parse(const cli_syntax *syntax, int argc, char **argv);
/* Whether all of [text, end) is a finite number. */
bool cli_number(const char *text, const char *end, double *value);
int cli_exit_status(const passel_error *error);
/* Prints the message, and returns the exit status for it. */
int cli_report(const passel_error *error);
/* Makes a failed allocation in Jansson end the command. */
void cli_watch_json(void);
/* Prints one line on stdout, frees `object`, and returns an exit status. */
int cli_print_json(json_t *object);
/* On a monotonic clock. */
double cli_seconds(void);
/* Fills `error`, and returns its status. */
passel_status cli_no_memory(passel_error *error);
static inline const char *cli_plural(int64_t count) {
    return count == 1 ? "" : "s";
}
/* For "%.2e": the factor keeps a proven bound from being rounded down. */
static inline double cli_gap_shown(double gap) {
    return gap * 1.005;
}
json_t *cli_finite_or_null(double value);
/* Takes over both arguments. A NULL in either gives NULL, which cli_print_json reports. */
json_t *cli_appended(json_t *array, json_t *item);

int command_train(int argc, char **argv);
int command_cv(int argc, char **argv);
int command_predict(int argc, char **argv);
int command_convert(int argc, char **argv);
int command_export(int argc, char **argv);
int command_topology(int argc, char **argv);
int command_design(int argc, char **argv);
int command_inspect(int argc, char **argv);
int command_compare(int argc, char **argv);
int command_simulate(int argc, char **argv);

#endif
