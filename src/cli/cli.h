/* What the commands share. They reach the library through passel.h alone. */
#ifndef PASSEL_CLI_CLI_H
#define PASSEL_CLI_CLI_H

#include "passel.h"

#include <argp.h>
#include <jansson.h>

enum { EXIT_FAULT = 1, EXIT_USAGE = 2, EXIT_STALLED = 3 };

/* One row feeds both parsing and --help. Set exactly one destination. */
typedef struct {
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
} cli_option;

typedef struct {
    const char *operand_names; /* as in "MODEL DATA" */
    const char *help;          /* the summary, then \v, then an example */
    const cli_option *options; /* ends with {0} */
    const char **operands;
    int operand_count;
} cli_syntax;

/* Exits after --help, and with EXIT_USAGE after wrong usage. */
void cli_parse(const cli_syntax *syntax, int argc, char **argv);
/* Prints the message, and returns the exit status for it. */
int cli_report(const passel_error *error);
/* Prints one line on stdout, frees `object`, and returns an exit status. */
int cli_print_json(json_t *object);
/* Fills `error`, and returns its status. */
passel_status cli_no_memory(passel_error *error);
json_t *cli_finite_or_null(double value);
/* Takes over both arguments. A NULL in either gives NULL, which cli_print_json reports. */
json_t *cli_appended(json_t *array, json_t *item);

int command_train(int argc, char **argv);
int command_predict(int argc, char **argv);
int command_export(int argc, char **argv);
int command_topology(int argc, char **argv);
int command_design(int argc, char **argv);
int command_inspect(int argc, char **argv);
int command_compare(int argc, char **argv);

#endif
