#include "solvers/gram.h"

#include "base/blas.h"
#include "base/error.h"
#include "base/random.h"
#include "solvers/sweep.h"
#include "solvers/triangle.h"

#include <math.h>
#include <string.h>

enum { MOST_PANEL_ROWS = 128, ALL_PANELS_BYTES = 6 << 20, PROBED_ROWS = 128 };
/* Each gains about seven digits. */
enum { MOST_CHANGES_OF_BASIS = 3 };

/* Workers that share a copy of the matrix each take a strip of its columns. */
typedef struct {
    const gram_request *request;
    double rate; /* a row is drawn with probability rate * weight */
    bool dense;
    int64_t panel_rows;
    int copy_count;
    double *matrix;
    arena_slab copies; /* beyond the matrix itself */
    arena_slab panels; /* for each worker: drawn rows, scaled, as dense columns */
    arena_slab places; /* for each worker: one drawn row's slots */
} gram_job;

/* Gathers the row's entries in the block, times `scale`, and returns their number. */
static int gather_row(const gram_request *request, int64_t i, double scale, int32_t *place,
                      double *value) {
    const sparse_rows *rows = request->task->rows;
    sparse_row row = row_at(rows, i);
    int count = 0;
    for (int64_t k = 0; k < row.length; k++) {
        place[count] = request->slot[row.column[k]];
        value[count] = scale * row_value(&row, k);
        count += place[count] >= 0;
    }
    place[count] = request->slot[rows->column_count];
    value[count] = scale;
    return count + (place[count] >= 0);
}

static void add_outer_product(double *matrix, int64_t order, span strip, const int32_t *place,
                              const double *value, int count) {
    for (int a = 0; a < count && place[a] < strip.end; a++) {
        if (place[a] < strip.begin)
            continue;
        double *column = matrix + place[a] * order, scale = value[a];
        for (int b = a; b < count; b++)
            column[place[b]] += scale * value[b];
    }
}

static void add_sample(void *context, int worker) {
    const gram_job *job = context;
    const gram_request *request = job->request;
    const problem *task = request->task;
    span members;
    int group = sweep_group_of(worker, task->workers->worker_count, job->copy_count, &members);
    int order = request->order, filled = 0;
    int64_t rank = worker - members.begin, sharers = members.end - members.begin, visits = 0;
    span strip = triangle_strip(order, rank, sharers);
    double *matrix = group ? arena_part(job->copies, group - 1) : job->matrix;
    double *value = arena_part(job->panels, worker), *panel = value + order + 1;
    int32_t *place = arena_part(job->places, worker);
    random_stream stream =
        random_open(task->seed, request->stream_name + group +
                                    (uint64_t)ranks_own(task->ranks) * job->copy_count);
    for (int64_t i = task->first_row[members.begin]; i < task->first_row[members.end]; i++) {
        double chance = job->rate * request->row_weight[i];
        if (chance < 1 && random_unit(&stream) >= chance)
            continue;
        double scale = sqrt(chance < 1 ? 1 / job->rate : request->row_weight[i]);
        int count = gather_row(request, i, scale, place, value);
        visits += task->rows->start[i + 1] - task->rows->start[i];
        if (!job->dense) {
            add_outer_product(matrix, order, strip, place, value, count);
            continue;
        }
        double *column = memset(panel + (int64_t)filled * order, 0, order * sizeof *panel);
        for (int k = 0; k < count; k++)
            column[place[k]] = value[k];
        basis_write_row(request->basis, task->rows, i, scale, column);
        if (++filled == job->panel_rows) {
            triangle_add_panel((triangle){matrix, order, order}, strip, 1, panel, filled);
            filled = 0;
        }
    }
    triangle_add_panel((triangle){matrix, order, order}, strip, 1, panel, filled);
    task->tallies[worker] = (tally){{(double)visits}};
}

static void add_copies(void *context, int worker) {
    const gram_job *job = context;
    int64_t order = job->request->order;
    for (int64_t j = worker; j < order; j += job->request->task->workers->worker_count)
        for (int k = 1; k < job->copy_count; k++)
            for (int64_t at = j * order + j; at < (j + 1) * order; at++)
                job->matrix[at] += ((const double *)arena_part(job->copies, k - 1))[at];
}

/* Chooses between outer products and dense panels, and how many rows the cost allows. */
static void plan_sample(gram_job *job) {
    const gram_request *request = job->request;
    const sparse_rows *rows = request->task->rows;
    double pairs = 0, order = request->order;
    for (int probe = 0; probe < PROBED_ROWS && rows->count > 0; probe++) {
        sparse_row row = row_at(rows, rows->count * probe / PROBED_ROWS);
        double count = 1;
        for (int64_t k = 0; k < row.length; k++)
            count += request->slot[row.column[k]] >= 0;
        pairs += count * (count + 1) / 2 / PROBED_ROWS;
    }
    const problem *task = request->task;
    pairs = ranks_total(task->ranks, pairs * ((double)rows->count / (double)task->all_rows));
    double sparse_cost = pairs * (order > 256 ? 1.5 : 0.8), dense_cost = order * (order / 40 + 1);
    job->dense = dense_cost < sparse_cost || request->basis->count > 0;
    double row_cost = (job->dense ? dense_cost : sparse_cost) +
                      2 * (double)task->all_nonzeros / (double)task->all_rows + 20;
    double affordable = fmax(request->cost * ranks_count(task->ranks) / row_cost, 4 * order);
    bool whole = request->wants_exact && affordable >= (double)task->all_rows;
    double wanted = whole ? affordable : fmin(affordable, 20 * order + 1000);
    job->rate = wanted >= (double)task->all_rows ? INFINITY : wanted / request->total_weight;
}

static passel_status estimate_in_basis(gram_request *request, double *matrix, passel_error *error) {
    problem *task = request->task;
    int workers = task->workers->worker_count;
    int64_t order = request->order, bytes = order * order * (int64_t)sizeof(double);
    gram_job job = {.request = request};
    plan_sample(&job);
    request->exact = isinf(job.rate);
    job.copy_count = (int)min_of(workers, max_of(1, problem_spare_bytes(task) / 3 / bytes));
    job.panel_rows = max_of(8, min_of(MOST_PANEL_ROWS, ALL_PANELS_BYTES / (workers * order * 8)));
    arena memory = {0};
    job.matrix = matrix;
    job.copies = arena_take_slab(&memory, job.copy_count - 1, order * order, sizeof(double));
    job.panels = arena_take_slab(
        &memory, workers, order + 1 + (job.dense ? order * job.panel_rows : 0), sizeof(double));
    job.places = arena_take_slab(&memory, workers, order + 1, sizeof(int32_t));
    bool failed = memory.failed || !blas_reserve(task->workers->thread_count);
    if (!failed) {
        team_run(task->workers, add_sample, &job);
        problem_count_visits(task, problem_total(task).sum[0]);
        team_run(task->workers, add_copies, &job);
        problem_sum_over_ranks(task, matrix, order * order, NUMBER_DOUBLE);
        problem_count_reduction(task, job.copy_count, bytes / 2);
    }
    arena_release(&memory);
    return failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

passel_status gram_estimate(gram_request *request, double *matrix, passel_error *error) {
    const problem *task = request->task;
    const block_matrix gram = {matrix, request->order};
    column_basis basis;
    request->basis->count = request->basis->first = 0;
    passel_status status = estimate_in_basis(request, matrix, error);
    if (status || !task->rows->remainders.start)
        return status;
    basis_choose(&basis, gram, request->slot, task->rows->column_count, task->intercept);
    for (int k = 0; !status && k < MOST_CHANGES_OF_BASIS && basis_improve(&basis, gram); k++) {
        *request->basis = basis;
        memset(matrix, 0, (size_t)gram.order * gram.order * sizeof *matrix);
        status = estimate_in_basis(request, matrix, error);
    }
    return status;
}
