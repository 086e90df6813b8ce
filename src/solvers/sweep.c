#include "solvers/sweep.h"

#include "base/error.h"
#include "base/random.h"
#include "solvers/sweep_phase.h"

#include <stdlib.h>
#include <string.h>

int sweep_group_of(int worker, int workers, int groups, span *members) {
    int group = 0;
    while ((*members = span_part((span){0, workers}, group, groups)).end <= worker)
        group++;
    return group;
}

static void cut_columns(sweeper *sweep) {
    const sparse_rows *rows = sweep->task->rows;
    for (int cut = 1; cut < SWEEP_CUTS && rows_nonzeros(rows) > 0; cut++)
        sweep->column_cuts[cut] = rows->column[random_spread(cut, rows_nonzeros(rows))];
    qsort(sweep->column_cuts, SWEEP_CUTS, sizeof *sweep->column_cuts, compare_columns);
}

static double **take_copies(sweeper *sweep) {
    arena *memory = &sweep->task->memory;
    double **copies = ARENA_ARRAY(memory, double *, sweep->copy_count);
    for (int k = 0; copies && k < sweep->copy_count; k++)
        copies[k] = ARENA_ARRAY(memory, double, sweep->task->rows->column_count + 1);
    return copies;
}

int sweep_affordable_copies(const problem *task) {
    int64_t bytes = (task->rows->column_count + 1) * (int64_t)sizeof(double);
    /* A copy must also repay its clearing, its adding up and its room in the cache. */
    int64_t worthwhile = (int64_t)problem_mean_nonzeros(task) * 2 / bytes;
    int64_t copies = min_of(worthwhile, 1 + problem_spare_bytes(task) / 3 / bytes);
    return (int)max_of(1, min_of(task->workers->worker_count, copies));
}

/* Every sharer walks every row, which only pays while each finds some entries there. */
static int64_t most_sharers(const problem *task) {
    return 2 + task->all_nonzeros / task->all_rows / 8;
}

int sweep_sharers(const problem *task) {
    int copies = sweep_affordable_copies(task);
    return (int)min_of((task->workers->worker_count + copies - 1) / copies, most_sharers(task));
}

passel_status sweep_start(sweeper *sweep, problem *task, int copies, passel_error *error) {
    *sweep = (sweeper){.task = task, .copy_count = copies};
    sweep->copy = take_copies(sweep);
    sweep->column_cuts = ARENA_ARRAY(&task->memory, uint32_t, SWEEP_CUTS + 1);
    if (task->memory.failed)
        return FAIL_NO_MEMORY(error);
    sweep->total = sweep->copy[0];
    sweep->column_cuts[SWEEP_CUTS] = (uint32_t)task->rows->column_count;
    if (copies < task->workers->worker_count)
        cut_columns(sweep);
    return PASSEL_OK;
}

passel_status sweep_allow_compensated(sweeper *sweep, passel_error *error) {
    if (!sweep->copy_error)
        sweep->copy_error = take_copies(sweep);
    if (!sweep->exact_total && sweep->task->ranks)
        sweep->exact_total =
            ARENA_ARRAY(&sweep->task->memory, compensated, sweep->task->rows->column_count);
    return sweep->task->memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

static void run_phase(void *context, int worker) {
    const sweep_phase *phase = context;
    const sweeper *sweep = phase->sweep;
    const problem *task = sweep->task;
    span own = problem_rows_of(task, worker), cuts = {0, SWEEP_CUTS};
    span members = {worker, worker + 1};
    accumulator into = {0};
    if (phase->accumulate) {
        int group =
            sweep_group_of(worker, task->workers->worker_count, sweep->copy_count, &members);
        int64_t sharers = min_of(span_size(members), most_sharers(task));
        if (worker - members.begin >= sharers) {
            task->tallies[worker] = (tally){0};
            return;
        }
        own = (span){task->first_row[members.begin], task->first_row[members.end]};
        cuts = span_part(cuts, worker - members.begin, sharers);
        span columns = {sweep->column_cuts[cuts.begin], sweep->column_cuts[cuts.end]};
        size_t bytes = (columns.end - columns.begin) * sizeof(double);
        into.sum = sweep->copy[group];
        into.columns = columns;
        if (sweep->used)
            memset(into.sum + columns.begin, 0, bytes);
        if (phase->job.compensated) {
            into.error = sweep->copy_error[group];
            memset(into.error + columns.begin, 0, bytes);
        }
    }
    double visits = (double)task->kernels->sweep_rows(phase, own, cuts, &into);
    bool leads = worker == members.begin;
    task->tallies[worker] =
        (tally){{visits, leads ? into.intercept.sum : 0, leads ? into.intercept.error : 0}};
}

static tally add_copies(void *context, span part) {
    const sweep_phase *phase = context;
    const sweeper *sweep = phase->sweep;
    double *total = sweep->total;
    if (!phase->job.compensated) {
        for (int k = 1; k < sweep->copy_count; k++)
            for (int64_t j = part.begin; j < part.end; j++)
                total[j] += sweep->copy[k][j];
        return (tally){0};
    }
    for (int64_t j = part.begin; j < part.end; j++) {
        compensated sum = {0};
        for (int k = 0; k < sweep->copy_count; k++)
            sum = compensated_add(sum, (compensated){sweep->copy[k][j], sweep->copy_error[k][j]});
        total[j] = sum.sum;
        if (sweep->exact_total)
            sweep->exact_total[j] = sum;
    }
    return (tally){0};
}

static void sift_sums(void *context, span features) {
    const sweeper *sweep = context;
    const problem *task = sweep->task;
    double least = task->l1_ratio / 2 / task->c, *total = sweep->total;
    for (int64_t j = features.begin; j < features.end; j++)
        total[j] = task->weights[j] == 0 && fabs(total[j]) < least ? 0 : total[j];
}

static bool sifting_pays(const problem *task) {
    return task->l1_ratio > 0 &&
           (task->all_reduce == ALL_REDUCE_PSR ||
            (task->all_reduce == ALL_REDUCE_AUTO && !ranks_on_one_host(task->ranks)));
}

static void add_other_ranks(sweeper *sweep, sweep_job job) {
    const problem *task = sweep->task;
    int64_t features = task->rows->column_count;
    if (!job.compensated && job.sifted && sifting_pays(task)) {
        all_reduce_sifted(task->ranks, (number_array){sweep->total, features, NUMBER_DOUBLE},
                          sift_sums, sweep);
    } else if (!job.compensated) {
        problem_sum_over_ranks(task, sweep->total, features, NUMBER_DOUBLE);
    } else if (sweep->exact_total) {
        problem_sum_over_ranks(task, sweep->exact_total, features, NUMBER_COMPENSATED);
        for (int64_t j = 0; j < features; j++)
            sweep->total[j] = sweep->exact_total[j].sum;
    }
}

void sweep_run(sweeper *sweep, sweep_job job) {
    problem *task = sweep->task;
    int workers = task->workers->worker_count;
    sweep_phase phase = {sweep, job, job.vector != NULL, job.weight != NULL};
    if (phase.multiply && phase.accumulate && sweep->copy_count < workers) {
        team_run(task->workers, run_phase, &(sweep_phase){sweep, job, .multiply = true});
        phase.multiply = false;
    }
    team_run(task->workers, run_phase, &phase);
    problem_count_visits(task, problem_total(task).sum[0]);
    int64_t bytes = (task->rows->column_count + 1) * (int64_t)sizeof(double);
    if (job.vector)
        problem_count_broadcast(task, bytes);
    if (!phase.accumulate)
        return;
    problem_count_reduction(task, sweep->copy_count, job.compensated ? 2 * bytes : bytes);
    sweep->total[task->rows->column_count] = problem_compensated_total(task, 1);
    sweep->used = true;
    for_features(task, add_copies, &phase);
    add_other_ranks(sweep, job);
}
