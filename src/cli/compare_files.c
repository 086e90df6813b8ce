/* The folder that a comparison fills. */
#include "cli/compare.h"
#include "cli/paths.h"
#include "cli/text.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char SCRIPT_NAME[] = "plot-comparison.py";
static const unsigned char SCRIPT[] = {
#include "compare_plot.bytes"
};

static void put_number(FILE *stream, double value) {
    fputc(',', stream);
    if (!isnan(value))
        fprintf(stream, "%.9g", value);
}

static void put_summary(const comparison *all, FILE *stream) {
    fputs("method,threads,reached,repeats,seconds,least_seconds,most_seconds,epochs,passes,error,"
          "speedup,speedup_over_first,tolerance\n",
          stream);
    for (int i = 0; i < all->cell_count; i++) {
        const compare_cell *cell = &all->cells[i];
        cell_summary sum = compare_summarise(all, i);
        fprintf(stream, "%s,%d,%d,%d", cell->method->name, cell->threads, sum.reached,
                cell->run_count);
        const double numbers[] = {sum.seconds,
                                  sum.least_seconds,
                                  sum.most_seconds,
                                  sum.epochs,
                                  sum.passes,
                                  sum.error,
                                  sum.speedup,
                                  sum.speedup_over_first,
                                  all->request->common.tolerance};
        for (size_t k = 0; k < sizeof numbers / sizeof *numbers; k++)
            put_number(stream, numbers[k]);
        fputc('\n', stream);
    }
}

static void put_runs(const comparison *all, FILE *stream) {
    fputs("method,threads,seed,reached,seconds,epochs,passes,objective,error,gap,replicas,rule,"
          "schedule,exchange,exchanged_bytes\n",
          stream);
    for (const compare_cell *cell = all->cells; cell < all->cells + all->cell_count; cell++) {
        for (int repeat = 0; repeat < cell->run_count; repeat++) {
            const timed_run *run = &cell->runs[repeat];
            const passel_report *report = &run->report;
            fprintf(stream, "%s,%d,%" PRIu64 ",%d,%.9g,%" PRId64 ",%.9g,%.17g,%.9g,%.9g,",
                    cell->method->name, cell->threads, all->request->common.seed + repeat,
                    run->reached, report->seconds, run->path.count, report->passes,
                    report->objective, run->error, report->gap);
            fprintf(stream, "%d,%s,%s,%s,%" PRId64 "\n", report->replicas, report->rule,
                    report->schedule, report->exchange, report->traffic.exchanged_bytes);
        }
    }
}

static void put_path(const comparison *all, const compare_cell *cell, int repeat, FILE *stream) {
    const curve *path = &cell->runs[repeat].path;
    for (int64_t i = 0; i < path->count; i++) {
        const curve_point *point = &path->points[i];
        if (!isnan(point->objective))
            fprintf(stream, "%s,%d,%" PRIu64 ",%" PRId64 ",%.9g,%.9g,%.17g,%.9g\n",
                    cell->method->name, cell->threads, all->request->common.seed + repeat, i + 1,
                    point->seconds, point->passes, point->objective,
                    compare_error(point->objective, all->optimum_floor));
    }
}

static void put_convergence(const comparison *all, FILE *stream) {
    fputs("method,threads,seed,epoch,seconds,passes,objective,error\n", stream);
    for (int i = 0; i < all->cell_count; i++)
        for (int repeat = 0; repeat < all->cells[i].run_count; repeat++)
            put_path(all, &all->cells[i], repeat, stream);
}

static void put_script(const comparison *all, FILE *stream) {
    (void)all;
    fwrite(SCRIPT, 1, sizeof SCRIPT, stream);
}

typedef struct {
    const char *name;
    void (*put)(const comparison *all, FILE *stream); /* NULL for what the script draws */
} folder_file;

static const folder_file FILES[] = {
    {"summary.csv", put_summary},
    {"runs.csv", put_runs},
    {"convergence.csv", put_convergence},
    {SCRIPT_NAME, put_script},
    {"convergence.png", NULL},
    {"speedup.png", NULL},
    {0},
};

/* A folder that mkdir took is shorter than PATH_MAX. */
typedef struct {
    char text[PATH_MAX + NAME_MAX];
} file_path;

static file_path path_in(const char *folder, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

passel_status compare_prepare_folder(const compare_request *request, passel_error *error) {
    if (cli_make_folder(request->folder, error))
        return error->status;
    for (const folder_file *file = FILES; file->name; file++) {
        file_path path = path_in(request->folder, file->name);
        if (cli_spare_files(path.text, &request->data, error) ||
            cli_refuse_overwrite(path.text, request->objective.row_weights_path, error) ||
            cli_refuse_overwrite(path.text, request->machine, error) ||
            passel_check_writable(path.text, error))
            return error->status;
    }
    return PASSEL_OK;
}

static passel_status write_one(const comparison *all, const folder_file *file, const char *path,
                               passel_error *error) {
    cli_text text = {0};
    if (cli_text_open(&text, error))
        return error->status;
    file->put(all, text.stream);
    passel_status status = cli_text_save(&text, path, error);
    cli_text_close(&text);
    return status;
}

passel_status compare_write_files(const comparison *all, passel_error *error) {
    for (const folder_file *file = FILES; file->name; file++) {
        file_path path = path_in(all->request->folder, file->name);
        if (!file->put)
            unlink(path.text);
        else if (write_one(all, file, path.text, error))
            return error->status;
    }
    return PASSEL_OK;
}

void compare_plot(const char *folder) {
    file_path script = path_in(folder, SCRIPT_NAME);
    /* Or Python would import whatever else lies in the folder. */
    setenv("PYTHONSAFEPATH", "1", 1);
    char *words[] = {"python3", "--", script.text, NULL};
    pid_t child = 0;
    int status = 0;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) != 0 ||
        waitpid(child, &status, 0) != child || status != 0)
        fprintf(stderr,
                "passel: the tables are written, but not the plots. Install matplotlib (apt "
                "install python3-matplotlib, or pip install matplotlib), then run python3 on %s\n",
                script.text);
}
