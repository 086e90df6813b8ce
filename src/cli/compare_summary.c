#include "cli/compare.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int by_value(const void *left, const void *right) {
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

/* Leaves the values sorted. */
static double median(double *values, int count) {
    qsort(values, (size_t)count, sizeof *values, by_value);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static cell_summary summarise_alone(const compare_cell *cell) {
    double seconds[MAX_REPEATS], epochs[MAX_REPEATS], passes[MAX_REPEATS];
    int count = cell->run_count;
    cell_summary sum = {.reached = cell->runs[count - 1].reached};
    for (int i = 0; i < count; i++) {
        seconds[i] = cell->runs[i].report.seconds;
        epochs[i] = (double)cell->runs[i].path.count;
        passes[i] = cell->runs[i].report.passes;
        sum.error = fmax(sum.error, cell->runs[i].error);
    }
    sum.epochs = median(epochs, count);
    sum.passes = median(passes, count);
    sum.seconds = sum.reached ? median(seconds, count) : NAN;
    sum.least_seconds = sum.reached ? seconds[0] : NAN;
    sum.most_seconds = sum.reached ? seconds[count - 1] : NAN;
    return sum;
}

cell_summary compare_summarise(const comparison *all, int cell) {
    cell_summary sum = summarise_alone(&all->cells[cell]);
    int serial = cell - cell % all->request->thread_count;
    sum.speedup = summarise_alone(&all->cells[serial]).seconds / sum.seconds;
    sum.speedup_over_first = summarise_alone(all->cells).seconds / sum.seconds;
    return sum;
}

static void print_number(const char *format, double value) {
    char text[32] = "-";
    if (!isnan(value))
        strfromd(text, sizeof text, format, value);
    printf(" %9s", text);
}

void compare_print_table(const comparison *all) {
    const compare_request *request = all->request;
    int width = (int)strlen("method");
    for (int i = 0; i < request->contender_count; i++)
        width = (int)fmax(width, (double)strlen(request->contenders[i].name));
    printf("Time to within %g of the optimum: the median of %d, and their range\n\n"
           "%-*s threads   seconds     least      most    epochs    passes     error  speed-up"
           "  vs first\n",
           request->common.tolerance, request->repeats, width, "method");
    for (int i = 0; i < all->cell_count; i++) {
        cell_summary sum = compare_summarise(all, i);
        printf("%-*s %7d", width, all->cells[i].method->name, all->cells[i].threads);
        print_number("%.4f", sum.seconds);
        print_number("%.4f", sum.least_seconds);
        print_number("%.4f", sum.most_seconds);
        print_number("%g", sum.epochs);
        print_number("%.1f", sum.passes);
        print_number("%.1e", sum.error);
        print_number("%.2f", sum.speedup);
        print_number("%.2f", sum.speedup_over_first);
        puts(sum.reached ? "" : "  not reached");
    }
    printf("\nSpeed-up is over the same method on one thread; 'vs first' over %s on one thread.\n",
           request->contenders[0].name);
}

json_t *compare_json(const comparison *all) {
    json_t *results = json_array();
    for (int i = 0; i < all->cell_count; i++) {
        cell_summary sum = compare_summarise(all, i);
        // clang-format off
        results = cli_appended(results, json_pack("{ss si sb si so so so sf sf sf so so}",
            "method", all->cells[i].method->name,
            "threads", all->cells[i].threads,
            "reached", sum.reached,
            "repeats", all->cells[i].run_count,
            "seconds", cli_finite_or_null(sum.seconds),
            "least_seconds", cli_finite_or_null(sum.least_seconds),
            "most_seconds", cli_finite_or_null(sum.most_seconds),
            "epochs", sum.epochs,
            "passes", sum.passes,
            "error", sum.error,
            "speedup", cli_finite_or_null(sum.speedup),
            "speedup_over_first", cli_finite_or_null(sum.speedup_over_first)));
        // clang-format on
    }
    return json_pack("{sf sf so}", "tolerance", all->request->common.tolerance, "optimum_floor",
                     all->optimum_floor, "results", results);
}
