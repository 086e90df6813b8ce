#include "cli/compare.h"
#include "cli/paths.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* A plan for each thread count. */
typedef struct {
    passel_machine *machines[MAX_THREAD_COUNTS];
    passel_data *data;
} workbench;

static passel_status choose_thread_counts(compare_request *request, passel_error *error) {
    passel_machine *machine = NULL;
    passel_status status = passel_machine_open(request->machine, 0, &machine, error);
    if (status != PASSEL_OK)
        return status;
    int cores = passel_machine_layout(machine)->worker_count;
    passel_machine_free(machine);
    for (int threads = 1; threads < cores; threads *= 2)
        request->threads[request->thread_count++] = threads;
    request->threads[request->thread_count++] = cores;
    return PASSEL_OK;
}

/* Replicas shrink with the threads, so that every method has a serial run. */
static passel_options options_of(const compare_cell *cell) {
    passel_options options = cell->method->options;
    if (options.replicas > cell->threads)
        options.replicas = cell->threads;
    options.seed += (uint64_t)cell->run_count;
    return options;
}

static void share_objective(compare_request *request) {
    objective_apply(&request->objective, &request->common);
    for (int i = 0; i < request->contender_count; i++)
        objective_apply(&request->objective, &request->contenders[i].options);
}

static passel_status read_data(compare_request *request, workbench *bench, passel_error *error) {
    const char *inputs[] = {cli_stdin_among(&request->data), request->objective.row_weights_path};
    if (cli_refuse_shared_stdin(inputs, 2, error) ||
        objective_read_data(&request->objective, bench->machines[request->thread_count - 1],
                            request->data, &bench->data, error))
        return error->status;
    share_objective(request);
    return PASSEL_OK;
}

static passel_status plan_cells(comparison *all, workbench *bench, passel_error *error) {
    const compare_request *request = all->request;
    int counts = request->thread_count;
    for (int k = 0; k < counts; k++)
        if (passel_machine_open(request->machine, request->threads[k], &bench->machines[k],
                                error) ||
            (request->placement &&
             passel_machine_place(bench->machines[k], request->placement, error)))
            return error->status;
    all->cells = calloc((size_t)request->contender_count, counts * sizeof *all->cells);
    if (!all->cells)
        return cli_no_memory(error);
    all->cell_count = request->contender_count * counts;
    for (int i = 0; i < all->cell_count; i++) {
        all->cells[i].method = &request->contenders[i / counts];
        all->cells[i].threads = request->threads[i % counts];
        passel_options options = options_of(&all->cells[i]);
        if (passel_check_options(bench->machines[i % counts], &options, error))
            return error->status;
    }
    return PASSEL_OK;
}

static void warn_of_shared_cpus(const compare_request *request) {
    cpu_set_t cpus;
    if (sched_getaffinity(0, sizeof cpus, &cpus) == 0 &&
        request->threads[request->thread_count - 1] > CPU_COUNT(&cpus))
        fprintf(stderr,
                "passel: above %d threads, workers take turns on this machine's CPUs, so compare "
                "their passes and not their times\n",
                CPU_COUNT(&cpus));
}

static passel_status repeat_cell(const comparison *all, const workbench *bench, int index,
                                 passel_error *error) {
    compare_cell *cell = &all->cells[index];
    if (cell->run_count > 0 && !cell->runs[cell->run_count - 1].reached)
        return PASSEL_OK;
    passel_options options = options_of(cell);
    timed_run *run = &cell->runs[cell->run_count++];
    if (compare_time(bench->machines[index % all->request->thread_count], bench->data, &options,
                     all->optimum_floor, run, error))
        return error->status;
    if (!all->request->quiet)
        fprintf(stderr, "repeat %d of %d, %s on %d: %.1e in %.4f s\n", cell->run_count,
                all->request->repeats, cell->method->name, cell->threads, run->error,
                run->report.seconds);
    return PASSEL_OK;
}

/* Repeats are the outer loop, so that a slow spell of the machine falls on all methods alike. */
static passel_status run_cells(comparison *all, workbench *bench, passel_error *error) {
    const compare_request *request = all->request;
    const passel_machine *widest = bench->machines[request->thread_count - 1];
    if (compare_find_floor(widest, bench->data, &request->common, &all->optimum_floor, error))
        return error->status;
    warn_of_shared_cpus(request);
    for (int repeat = 0; repeat < request->repeats; repeat++)
        for (int i = 0; i < all->cell_count; i++)
            if (repeat_cell(all, bench, i, error))
                return error->status;
    return PASSEL_OK;
}

static int report(const comparison *all) {
    int status = 0;
    if (all->request->json)
        status = cli_print_json(compare_json(all));
    else
        compare_print_table(all);
    fflush(stdout);
    if (!all->request->no_plots)
        compare_plot(all->request->folder);
    return status;
}

int command_compare(int argc, char **argv) {
    compare_request request = {0};
    compare_parse(argc, argv, &request);
    share_objective(&request);
    comparison all = {.request = &request};
    workbench bench = {0};
    passel_error error;
    bool failed = (request.thread_count == 0 && choose_thread_counts(&request, &error)) ||
                  plan_cells(&all, &bench, &error) || compare_prepare_folder(&request, &error) ||
                  read_data(&request, &bench, &error) || run_cells(&all, &bench, &error) ||
                  compare_write_files(&all, &error);
    passel_data_free(bench.data);
    for (int k = 0; k < request.thread_count; k++)
        passel_machine_free(bench.machines[k]);
    int status = failed ? cli_report(&error) : report(&all);
    for (int i = 0; i < all.cell_count; i++)
        for (int repeat = 0; repeat < all.cells[i].run_count; repeat++)
            free(all.cells[i].runs[repeat].path.points);
    free(all.cells);
    objective_release(&request.objective);
    return status;
}
