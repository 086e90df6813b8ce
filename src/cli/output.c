#include "cli/cli.h"

#include <math.h>
#include <stdio.h>
#include <time.h>

int cli_exit_status(const passel_error *error) {
    return error->status == PASSEL_BAD_USAGE ? EXIT_USAGE : EXIT_FAULT;
}

int cli_report(const passel_error *error) {
    /* Editors jump to a line that starts with "file:line:", so bad data gets no prefix. */
    fprintf(stderr, "%s%s\n", error->status == PASSEL_BAD_DATA ? "" : "passel: ", error->message);
    return cli_exit_status(error);
}

int cli_print_json(json_t *object) {
    int failed = json_dumpf(object, stdout, 0);
    json_decref(object);
    if (!failed && putchar('\n') != EOF)
        return 0;
    fputs("passel: cannot write the JSON report\n", stderr);
    return EXIT_FAULT;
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
