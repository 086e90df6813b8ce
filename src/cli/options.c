/* Turns a command's option table into an argp parser. */
#include "cli/cli.h"

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_OPTIONS = 64, FIRST_LONG_KEY = 256 };

typedef struct {
    const cli_syntax *syntax;
    cli_option options[MAX_OPTIONS + 1]; /* with the included tables in place */
    int count;
    bool given[MAX_OPTIONS];
    int operands;
    passel_files *latest; /* the last to have got a path */
} parse_state;

static int key_of(const cli_option *options, int position) {
    return options[position].letter ? options[position].letter : FIRST_LONG_KEY + position;
}

static uint64_t parse_whole(struct argp_state *state, const char *name, const char *text,
                            uint64_t least, uint64_t most) {
    char *end = NULL;
    errno = 0;
    unsigned long long value = strtoull(text, &end, 10);
    if (!isdigit((unsigned char)*text) || *end || errno || value < least || value > most)
        argp_error(state, "--%s takes a whole number from %llu to %llu, not '%s'", name,
                   (unsigned long long)least, (unsigned long long)most, text);
    return value;
}

bool cli_number(const char *text, const char *end, double *value) {
    char *stop = NULL;
    *value = strtod(text, &stop);
    return text < end && stop == end && isfinite(*value);
}

static double parse_positive(struct argp_state *state, const char *name, const char *text) {
    double value = 0;
    if (!cli_number(text, strchr(text, 0), &value) || value <= 0)
        argp_error(state, "--%s takes a number above 0, not '%s'", name, text);
    return value;
}

static double parse_fraction(struct argp_state *state, const char *name, const char *text) {
    double value = 0;
    if (!cli_number(text, strchr(text, 0), &value) || value < 0 || value > 1)
        argp_error(state, "--%s takes a number from 0 to 1, not '%s'", name, text);
    return value;
}

static void parse_list(struct argp_state *state, const cli_option *option, const char *text) {
    for (const char *item = text, *end = NULL; item; item = *end ? end + 1 : NULL) {
        end = strchrnul(item, ',');
        const char *expected = option->list.take(option->list.context, item, end);
        if (expected)
            argp_error(state, "--%s takes %s, not '%s'", option->name, expected, text);
    }
}

/* The word that was just parsed gives its place to `path`, which differs in "--test=FILE". */
static void start_files(struct argp_state *state, passel_files *files, char *path) {
    if (files->count)
        argp_error(state, "name '%s' right after '%s', to read them as one set", path,
                   files->paths[files->count - 1]);
    char **word = &state->argv[state->next - 1];
    *word = path;
    files->paths = (const char *const *)word;
    files->count = 1;
    ((parse_state *)state->input)->latest = files;
}

static error_t take_operand(struct argp_state *state, char *text) {
    parse_state *parse = state->input;
    const cli_syntax *syntax = parse->syntax;
    passel_files *latest = parse->latest;
    const bool adjoins =
        latest && latest->paths + latest->count == (const char **)&state->argv[state->next - 1];
    if (parse->operands < syntax->operand_count)
        syntax->operands[parse->operands++] = text;
    else if (adjoins && (!syntax->data || syntax->data->count))
        latest->count++;
    else if (syntax->data)
        start_files(state, syntax->data, text);
    else
        return ARGP_ERR_UNKNOWN;
    return 0;
}

static void store(struct argp_state *state, const cli_option *option, char *text) {
    if (option->flag)
        *option->flag = true;
    else if (option->text)
        *option->text = text;
    else if (option->files)
        start_files(state, option->files, text);
    else if (option->positive)
        *option->positive = parse_positive(state, option->name, text);
    else if (option->fraction)
        *option->fraction = parse_fraction(state, option->name, text);
    else if (option->list.take)
        parse_list(state, option, text);
    else if (option->count)
        *option->count = (int)parse_whole(state, option->name, text, 1, INT_MAX);
    else
        *option->whole = parse_whole(state, option->name, text, 0, UINT64_MAX);
}

static error_t parse_key(int key, char *text, struct argp_state *state) {
    parse_state *parse = state->input;
    const cli_syntax *syntax = parse->syntax;
    if (key == ARGP_KEY_ARG)
        return take_operand(state, text);
    if (key == ARGP_KEY_END &&
        (parse->operands < syntax->operand_count || (syntax->data && !syntax->data->count)))
        argp_error(state, "expected %s", syntax->operand_names);
    for (int i = 0; i < parse->count; i++) {
        const cli_option *option = &parse->options[i];
        if (key == ARGP_KEY_END && option->required && !parse->given[i])
            argp_error(state, "--%s %s is required", option->name, option->placeholder);
        if (key == key_of(parse->options, i)) {
            store(state, option, text);
            parse->given[i] = true;
            return 0;
        }
    }
    return ARGP_ERR_UNKNOWN;
}

static void add_option(parse_state *parse, const cli_option *option) {
    assert(parse->count < MAX_OPTIONS);
    parse->options[parse->count++] = *option;
}

static void gather_options(parse_state *parse) {
    for (const cli_option *row = parse->syntax->options; row->name || row->included; row++) {
        if (row->name)
            add_option(parse, row);
        for (const cli_option *inner = row->included; inner && inner->name; inner++)
            add_option(parse, inner);
    }
}

void cli_parse(const cli_syntax *syntax, int argc, char **argv) {
    parse_state parse = {.syntax = syntax};
    gather_options(&parse);
    struct argp_option table[MAX_OPTIONS + 1] = {0};
    for (int i = 0; i < parse.count; i++) {
        const cli_option *option = &parse.options[i];
        table[i] = (struct argp_option){.name = option->name,
                                        .key = key_of(parse.options, i),
                                        .arg = option->placeholder,
                                        .doc = option->help,
                                        .group = i + 1};
    }
    struct argp parser = {.options = table,
                          .parser = parse_key,
                          .args_doc = syntax->operand_names,
                          .doc = syntax->help};
    argp_err_exit_status = EXIT_USAGE;
    error_t failure = argp_parse(&parser, argc, argv, ARGP_IN_ORDER, NULL, &parse);
    if (!failure)
        return;
    fprintf(stderr, "passel: cannot read the options: %s\n", strerror(failure));
    exit(EXIT_FAULT);
}
