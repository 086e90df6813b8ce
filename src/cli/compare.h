/* The parts of `passel compare`. */
#ifndef PASSEL_CLI_COMPARE_H
#define PASSEL_CLI_COMPARE_H

#include "cli/curve.h"
#include "cli/objective.h"

enum { MAX_CONTENDERS = 32, MAX_THREAD_COUNTS = 32, MAX_REPEATS = 100, MAX_METHOD_TEXT = 256 };

/* A method with its settings. */
typedef struct {
    char name[MAX_METHOD_TEXT];      /* as given; only letters, digits and "+-.:=" */
    char words[3 * MAX_METHOD_TEXT]; /* behind the strings of `options` */
    passel_options options;
} contender;

typedef struct {
    passel_files data;
    const char *folder, *machine, *placement;
    objective_request objective;
    passel_options common; /* the objective, the accuracy, the limits and the first seed */
    contender contenders[MAX_CONTENDERS];
    int contender_count;
    int threads[MAX_THREAD_COUNTS]; /* ascending from 1 */
    int thread_count;
    int repeats;
    bool json, quiet, no_plots;
} compare_request;

/* Exits after --help and after wrong usage. */
void compare_parse(int argc, char **argv, compare_request *request);

/* One untraced run, stopped at the first epoch that was found to reach the accuracy. */
typedef struct {
    passel_report report;
    double error; /* at least (objective - optimum) / objective */
    bool reached;
    curve path;
} timed_run;

/* One contender on one number of threads. Its repeats end at the first that falls short. */
typedef struct {
    const contender *method;
    int threads;
    timed_run runs[MAX_REPEATS];
    int run_count;
} compare_cell;

typedef struct {
    const compare_request *request;
    double optimum_floor; /* proven */
    compare_cell *cells;  /* by contender, then by threads */
    int cell_count;
} comparison;

static inline double compare_error(double objective, double optimum_floor) {
    return objective > optimum_floor ? (objective - optimum_floor) / objective : 0;
}

/* A lower bound on the optimum, from a solve far tighter than the accuracy in `common`. */
passel_status compare_find_floor(const passel_machine *machine, const passel_data *data,
                                 const passel_options *common, double *optimum_floor,
                                 passel_error *error);
/* The caller frees `run->path.points`, even after a failure. */
passel_status compare_time(const passel_machine *machine, const passel_data *data,
                           const passel_options *options, double optimum_floor, timed_run *run,
                           passel_error *error);

/* Over a cell's repeats. The times and speed-ups are NaN unless every repeat reached the accuracy.
 */
typedef struct {
    bool reached;
    double seconds, least_seconds, most_seconds; /* the median, and the spread */
    double epochs, passes, error;                /* medians, and the worst error */
    double speedup;                              /* over the same method on one thread */
    double speedup_over_first;                   /* over the first method on one thread */
} cell_summary;

cell_summary compare_summarise(const comparison *all, int cell);
void compare_print_table(const comparison *all);
json_t *compare_json(const comparison *all);

/* Makes the folder, and refuses one whose files could not be written or are the inputs. */
passel_status compare_prepare_folder(const compare_request *request, passel_error *error);
/* Writes the tables and the script that plots them, and removes the plots of earlier tables. */
passel_status compare_write_files(const comparison *all, passel_error *error);
/* Runs the script, or says on stderr how to. */
void compare_plot(const char *folder);

#endif
