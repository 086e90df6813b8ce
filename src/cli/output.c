#include "cli/cli.h"
#include "cli/signals.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

int cli_exit_status(const passel_error *error) {
    if (error->status == PASSEL_INTERRUPTED)
        return signals_exit_status();
    return error->status == PASSEL_BAD_USAGE ? EXIT_USAGE : EXIT_FAULT;
}

int cli_report(const passel_error *error) {
    /* Editors jump to a line that starts with "file:line:", so bad data gets no prefix. */
    fprintf(stderr, "%s%s\n", error->status == PASSEL_BAD_DATA ? "" : "passel: ", error->message);
    return cli_exit_status(error);
}

/* Jansson goes on after some failed allocations, with a field or a character missing. No output is
 * open while it works. */
static void *allocate_for_json(size_t size) {
    void *block = malloc(size);
    if (block)
        return block;
    fputs("passel: out of memory\n", stderr);
    _Exit(EXIT_FAULT);
}

void cli_watch_json(void) {
    json_set_alloc_funcs(allocate_for_json, free);
}

/* The text is made first, so that a failure prints none of it. cli_finish checks the writing. */
int cli_print_json(json_t *object) {
    char *text = json_dumps(object, 0);
    json_decref(object);
    if (!text) {
        fputs("passel: cannot make the JSON report: a value is not finite, or not UTF-8\n", stderr);
        return EXIT_FAULT;
    }
    puts(text);
    free(text);
    return 0;
}

json_t *cli_appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

json_t *cli_finite_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

double cli_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

passel_status cli_no_memory(passel_error *error) {
    *error = (passel_error){PASSEL_NO_MEMORY, "out of memory"};
    return error->status;
}
