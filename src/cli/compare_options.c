#include "cli/compare.h"
#include "cli/stragglers.h"
#include "cli/train_options.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char HELP[] =
    "Time methods and thread counts to a common accuracy, with their speed-up over serial.\v"
    "A method is NAME, NAME:SCHEDULE, or NAME:OPTION=VALUE:... with the options of 'passel train' "
    "that choose how to solve. The accuracy is measured against a certified optimum, and every "
    "time is that of an untraced run whose model has it. DIR gets summary.csv, runs.csv and "
    "convergence.csv, and two plots if python3 has matplotlib.\n\n"
    "Example:\n"
    "  passel compare train.svm -o results --threads 1,2,4 \\\n"
    "      --methods sgd,hogwild,cyclades,lms:lock-free,lms:cyclades,auto";

/* Those of train's options that leave the problem and the comparison's terms alone. */
static const char *const SETTINGS[] = {
    "rule",          "schedule",       "exchange", "replicas", "rounds",
    "strategy",      "budget",         "kernels",  "step",     "batch",
    "deterministic", "shard-by-label", "graph",    "degree",   NULL};
static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyz0123456789+-.:=";
enum { MAX_SETTINGS = 16, DEFAULT_EPOCHS = 256 };

__attribute__((format(printf, 1, 2))) static _Noreturn void refuse(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs("passel compare: ", stderr);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
    va_end(arguments);
    exit(EXIT_USAGE);
}

typedef struct {
    const char *text;
    int length;
} item;

/* Steps through a list. `*rest` is NULL after the last item. */
static item next_item(const char **rest, const char *separator) {
    item found = {*rest, (int)strcspn(*rest, separator)};
    *rest = found.text[found.length] ? found.text + found.length + 1 : NULL;
    return found;
}

static bool is_word(item found, const char *word) {
    return (size_t)found.length == strlen(word) && !strncmp(found.text, word, found.length);
}

/* What turns a setting into an option of train. A bare word that is no option is a schedule. */
static const char *option_prefix(item setting) {
    item key = {setting.text, (int)strcspn(setting.text, ":=")};
    for (int i = 0; SETTINGS[i]; i++)
        if (is_word(key, SETTINGS[i]))
            return "--";
    if (key.length < setting.length)
        refuse("'%.*s' cannot be set for one method", key.length, key.text);
    return "--schedule=";
}

static passel_options parse_settings(contender *entry) {
    enum { FIXED_WORDS = 3 };
    char *words[FIXED_WORDS + MAX_SETTINGS + 1] = {"passel compare", "DATA", "--output=MODEL"};
    int count = FIXED_WORDS;
    char *next = entry->words;
    for (const char *rest = entry->name; rest; next += strlen(next) + 1) {
        if (count == FIXED_WORDS + MAX_SETTINGS)
            refuse("'%s' has more than %d parts", entry->name, MAX_SETTINGS);
        item part = next_item(&rest, ":");
        snprintf(next, (size_t)(entry->words + sizeof entry->words - next), "%s%.*s",
                 count == FIXED_WORDS ? "--method=" : option_prefix(part), part.length, part.text);
        words[count++] = next;
    }
    return train_parse(count, words).options;
}

static void add_contender(compare_request *request, item method, item schedule) {
    if (request->contender_count == MAX_CONTENDERS)
        refuse("at most %d methods can be compared", MAX_CONTENDERS);
    contender *entry = &request->contenders[request->contender_count++];
    int length = snprintf(entry->name, sizeof entry->name, "%.*s%s%.*s", method.length, method.text,
                          schedule.length ? ":" : "", schedule.length, schedule.text);
    if (length == 0 || length != (int)strspn(entry->name, PLAIN))
        refuse("'%s' is not a method; see 'passel compare --help'", entry->name);
    for (const contender *earlier = request->contenders; earlier < entry; earlier++)
        if (!strcmp(earlier->name, entry->name))
            refuse("the method '%s' is listed twice", entry->name);
    entry->options = parse_settings(entry);
    entry->options.c = request->common.c;
    entry->options.tolerance = request->common.tolerance;
    entry->options.max_epochs = request->common.max_epochs;
    entry->options.max_seconds = request->common.max_seconds;
    entry->options.seed = request->common.seed;
    entry->options.delay = request->common.delay;
    entry->options.delay_times = request->common.delay_times;
    if (stragglers_graph_path(&entry->options.neighbours))
        refuse("a graph from a file fits one number of threads only; use ring, expander or clique");
}

/* The other methods are named for their schedules, so --schedule leaves them alone. */
static void add_contenders(compare_request *request, const char *methods, const char *schedules) {
    bool scheduled = false;
    while (methods) {
        item method = next_item(&methods, ",");
        bool open = schedules && is_word(method, "lms");
        scheduled |= open;
        for (const char *rest = open ? schedules : ""; rest;)
            add_contender(request, method, next_item(&rest, ","));
    }
    if (schedules && !scheduled)
        refuse("--schedule applies to the method lms; for another, write METHOD:SCHEDULE");
}

/* Sorted, without repeats, and with 1, which speed-ups are measured against. */
static void add_thread_counts(compare_request *request, const char *list) {
    bool wanted[PASSEL_MAX_WORKERS + 1] = {false, true};
    while (list) {
        item number = next_item(&list, ",");
        long threads = strtol(number.text, NULL, 10);
        if ((int)strspn(number.text, "0123456789") != number.length || threads < 1 ||
            threads > PASSEL_MAX_WORKERS || number.length == 0)
            refuse("--threads takes numbers from 1 to %d, not '%.*s'", PASSEL_MAX_WORKERS,
                   number.length, number.text);
        wanted[threads] = true;
    }
    for (int threads = 1; threads <= PASSEL_MAX_WORKERS; threads++) {
        if (wanted[threads] && request->thread_count == MAX_THREAD_COUNTS)
            refuse("at most %d thread counts can be compared", MAX_THREAD_COUNTS);
        if (wanted[threads])
            request->threads[request->thread_count++] = threads;
    }
}

static void check_terms(const compare_request *request) {
    if (request->repeats > MAX_REPEATS)
        refuse("--repeats is at most %d", MAX_REPEATS);
    if (request->common.tolerance >= 1)
        refuse("--tol must be below 1");
    if (!*request->folder || !strcmp(request->folder, "-"))
        refuse("--output takes a folder; --json prints the summary on stdout");
}

void compare_parse(int argc, char **argv, compare_request *request) {
    passel_options *common = &request->common;
    *common = passel_default_options();
    common->tolerance = 1e-2;
    request->repeats = 3;
    const char *methods = "sgd,hogwild,cyclades,hogwild++,auto", *threads = NULL, *schedules = NULL;
    const cli_rows objective = objective_rows(&request->objective);
    const cli_rows delays = stragglers_delay_rows(common);
    int epochs = DEFAULT_EPOCHS;
    const cli_option table[] = {
        {"output", 'o', "DIR", "Write the tables and plots here", true, .text = &request->folder},
        {"methods", 0, "A,B", "Default: sgd,hogwild,cyclades,hogwild++,auto", .text = &methods},
        {"threads", 0, "N,M", "Always with 1 (default: powers of 2, and every core)",
         .text = &threads},
        {"schedule", 0, "S,T", "Run the method lms under each of these", .text = &schedules},
        {"tol", 0, "T", "The accuracy: within T, relative, of the optimum (default 1e-2)",
         .positive = &common->tolerance},
        {"repeats", 0, "N", "Runs of each, on consecutive seeds (default 3)",
         .count = &request->repeats},
        {"epochs", 0, "N", "Give a run up after N epochs (default 256)", .count = &epochs},
        {"max-seconds", 0, "S", "Give a run up after about S seconds",
         .positive = &common->max_seconds},
        {"cost", 'c', "C", "As in train", .positive = &common->c},
        {.included = objective.rows},
        {"seed", 0, "S", "Of the first repeat (default 0)", .whole = &common->seed},
        {.included = delays.rows},
        {"machine", 0, "FILE.xml", "Run that topology's plans here: true passes, but not its times",
         .text = &request->machine},
        {"placement", 0, "P", "Pin every worker, and make its memory local, interleaved or remote",
         .text = &request->placement},
        {"no-plots", 0, NULL, "Do not run python3", .flag = &request->no_plots},
        {"json", 0, NULL, "Print the summary as one JSON object", .flag = &request->json},
        {"quiet", 'q', NULL, "Print no progress on stderr", .flag = &request->quiet},
        {0},
    };
    cli_parse(&(cli_syntax){"DATA... -o DIR", HELP, table, .data = &request->data}, argc, argv);
    common->max_epochs = epochs;
    check_terms(request);
    stragglers_check_delay(common, argv[0]);
    add_contenders(request, methods, schedules);
    if (threads)
        add_thread_counts(request, threads);
}
