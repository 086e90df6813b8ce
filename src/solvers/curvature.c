#include "solvers/curvature.h"

#include "base/error.h"
#include "solvers/gram.h"
#include "solvers/ranking.h"
#include "solvers/triangle.h"

#include <cblas.h>
#include <math.h>
#include <string.h>

enum { LEAST_ORDER = 128, MOST_ORDER = 4096, LEVELS_PER_DOUBLING = 4, LEVELS = 1024 };

double sweep_cost(const problem *task) {
    return problem_mean_nonzeros(task) + 20 * problem_mean_rows(task) +
           4 * (double)task->rows->column_count;
}

int curvature_order_within(const problem *task, double cost) {
    /* Workers wait for each other in the block's factoring and solves. Its least sample costs as
     * much as ten factorings. */
    double per_cube =
        (1 + task->workers->worker_count / 2.0 + 10.0 / ranks_count(task->ranks)) / 100;
    double by_memory = sqrt((double)problem_spare_bytes(task) / 2 / sizeof(double));
    double order = fmax(LEAST_ORDER, fmin(cbrt(cost / per_cube), fmin(by_memory, MOST_ORDER)));
    double weights = (double)(task->rows->column_count + task->intercept);
    /* A block that leaves nothing out is worth a stretch. */
    return (int)(weights <= fmin(2 * order, by_memory) ? weights : order);
}

void curvature_start(curvature_model *model, sweeper *sweep, arena *memory) {
    problem *task = sweep->task;
    *model = (curvature_model){.sweep = sweep, .task = task};
    model->diagonal = ARENA_ARRAY(memory, double, task->rows->column_count + 1);
    model->slot = ARENA_ARRAY(memory, int32_t, task->rows->column_count + 1);
}

void curvature_stop(curvature_model *model) {
    arena_release(&model->block_memory);
}

static passel_status make_room(curvature_model *model, int order, passel_error *error) {
    if (model->factor && order <= model->max_order) {
        memset(model->factor, 0, (size_t)order * order * sizeof *model->factor);
        return PASSEL_OK;
    }
    arena_release(&model->block_memory);
    model->max_order = order;
    model->factor = ARENA_ARRAY(&model->block_memory, double, (int64_t)order *order);
    model->member = ARENA_ARRAY(&model->block_memory, uint32_t, order);
    model->solution = ARENA_ARRAY(&model->block_memory, double, order + 1);
    return model->block_memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

void curvature_keep(curvature_model *model, ledger *notes) {
    int64_t size = model->task->rows->column_count + 1;
    LEDGER_ITEM(notes, model->builds);
    LEDGER_ITEM(notes, model->order);
    LEDGER_ARRAY(notes, model->diagonal, size);
    if (!ledger_bounded(notes, model->order, size + 1) ||
        (notes->reading &&
         !ledger_allocated(notes, !make_room(model, model->order, &(passel_error){0}))) ||
        !ledger_indices(notes, model->member, model->order, size))
        return;
    LEDGER_ARRAY(notes, model->factor, (int64_t)model->order * model->order);
    basis_keep(&model->basis, model->order, model->order, notes);
    basis_keep(&model->heavy.basis, MOST_BASIS_COLUMNS, 1, notes);
    if (notes->status ||
        !ledger_indices(notes, model->heavy.basis.feature, model->heavy.basis.count, size))
        return;
    LEDGER_ITEM(notes, model->heavy.curvature);
    LEDGER_ITEM(notes, model->heavy.light_trace);
    LEDGER_ITEM(notes, model->heavy.light_share);
    if (notes->reading)
        memset(model->slot, -1, size * sizeof *model->slot);
    for (int place = 0; place < model->order; place++)
        model->slot[model->member[place]] = place;
}

static tally set_diagonal(void *context, span part) {
    const curvature_model *model = context;
    for (int64_t j = part.begin; j < part.end; j++) {
        model->diagonal[j] = 1 + model->task->c * model->sweep->total[j];
        model->slot[j] = -1;
    }
    return (tally){0};
}

/* About LEVELS_PER_DOUBLING * log2(diagonal), read off its bits. */
static void levels_of(const void *context, span features, int *levels) {
    const curvature_model *model = context;
    for (int64_t j = features.begin; j < features.end; j++) {
        uint64_t bits;
        memcpy(&bits, model->diagonal + j, sizeof bits);
        levels[j - features.begin] =
            (int)min_of((int64_t)(bits >> 50) - 1023L * LEVELS_PER_DOUBLING, LEVELS - 1);
    }
}

/* Gives places to the features with the largest diagonal, and to the intercept. */
static passel_status choose_members(curvature_model *model, int order, passel_error *error) {
    const problem *task = model->task;
    picking found = ranking_pick(
        task,
        (ranking){levels_of, model, LEVELS, 0, order - task->intercept, task->rows->column_count},
        model->member);
    if (found.count < 0)
        return FAIL_NO_MEMORY(error);
    model->order = (int)found.count;
    model->slot[task->rows->column_count] = -1;
    if (task->intercept)
        model->member[model->order++] = (uint32_t)task->rows->column_count;
    for (int place = 0; place < model->order; place++)
        model->slot[model->member[place]] = place;
    return PASSEL_OK;
}

typedef struct {
    const curvature_model *model;
    double widening; /* of the diagonal; 0 for the first try */
} block_setting;

/* Turns the sampled Gram matrix into the Hessian's block. It keeps a copy of that above the
 * diagonal and in `solution`, from which later tries start. */
static void set_block(void *context, int worker) {
    const block_setting *job = context;
    const curvature_model *model = job->model;
    const problem *task = model->task;
    int64_t order = model->order;
    double *block = model->factor;
    span strip = triangle_strip(model->order, worker, task->workers->worker_count);
    for (int64_t a = strip.begin; a < strip.end; a++) {
        double *column = block + a * order;
        if (job->widening == 0) {
            double penalty = model->member[a] < task->rows->column_count;
            double sampled = task->c * column[a];
            /* The sample can miss a rare feature's rows. */
            double missed = model->diagonal[model->member[a]] - penalty - 2 * sampled;
            model->solution[a] = sampled + penalty + fmax(0, missed);
        }
        column[a] = model->solution[a] * (1 + fmax(job->widening, 1e-14));
        for (int64_t b = a + 1; b < order; b++)
            column[b] = block[b * order + a] =
                job->widening == 0 ? task->c * column[b] : block[b * order + a];
    }
}

/* Huge collinear columns drown the penalty, and rounding then makes the block indefinite: widen its
 * diagonal until it factors. Twice the diagonal always does. */
static void factor_block(const curvature_model *model) {
    const team *workers = model->task->workers;
    for (int decade = -14; decade <= 0; decade++) {
        team_run(workers, set_block, &(block_setting){model, decade > -14 ? pow(10, decade) : 0});
        if (triangle_factor(workers, (triangle){model->factor, model->order, model->order}))
            return;
    }
}

static tally sum_diagonal(void *context, span part) {
    const double *diagonal = context;
    double sum = 0;
    for (int64_t j = part.begin; j < part.end; j++)
        sum += diagonal[j] > 0 ? diagonal[j] - 1 : 0;
    return (tally){{sum}};
}

/* From the sampled Gram matrix. They count only if the other features are far lighter. */
static void find_heavy_columns(curvature_model *model) {
    const problem *task = model->task;
    const block_matrix gram = {model->factor, model->order};
    heavy_columns *heavy = &model->heavy;
    column_basis *basis = &heavy->basis;
    *heavy = (heavy_columns){model->basis};
    if (!task->rows->remainders.start || model->order == 0)
        return;
    if (basis->count == 0)
        basis_choose(basis, gram, model->slot, task->rows->column_count, task->intercept);
    basis_diagonalise(basis, gram, heavy->curvature);
    for (int k = 0; k < basis->count; k++)
        heavy->curvature[k] = task->c * heavy->curvature[k] + (k >= basis->first) + 1e-200;
    double diagonal[MOST_BASIS_COLUMNS] = {0};
    heavy_columns_swap(heavy, model->diagonal, diagonal);
    heavy->light_trace = for_features(task, sum_diagonal, model->diagonal).sum[0];
    double heaviest = diagonal[basis->first];
    heavy_columns_swap(heavy, model->diagonal, diagonal);
    heavy->light_share = heavy->light_trace / heaviest;
    if (!(heavy->light_share < 1e-6))
        *heavy = (heavy_columns){0};
}

passel_status curvature_build(curvature_model *model, const double *row_curvature, double sweeps,
                              passel_error *error) {
    problem *task = model->task;
    int64_t features = task->rows->column_count;
    double cost = sweeps * sweep_cost(task);
    int order = curvature_order_within(task, cost);
    if (make_room(model, order, error))
        return error->status;
    sweep_run(model->sweep, (sweep_job){.weight = row_curvature, .squares = true});
    double total = fmax(model->sweep->total[features], 1e-200);
    for_features(task, set_diagonal, model);
    model->diagonal[features] = task->c * total;
    if (choose_members(model, order, error))
        return error->status;
    gram_request request = {.task = task,
                            .slot = model->slot,
                            .order = model->order,
                            .row_weight = row_curvature,
                            .total_weight = total,
                            .cost = cost,
                            .stream_name = ++model->builds << 32,
                            .basis = &model->basis};
    if (model->order > 0 && gram_estimate(&request, model->factor, error))
        return error->status;
    basis_add_ridge(&model->basis, (block_matrix){model->factor, model->order}, 1 / task->c);
    find_heavy_columns(model);
    /* The diagonal of the plain basis says nothing of what the sample missed in another. */
    for (int k = model->basis.first; k < model->basis.count; k++)
        model->diagonal[model->basis.feature[k]] = 1;
    factor_block(model);
    return PASSEL_OK;
}

typedef struct {
    const curvature_model *model;
    const double *in;
    double *out;
} solving;

static tally solve_diagonal(void *context, span part) {
    const solving *job = context;
    const double *in = job->in, *diagonal = job->model->diagonal;
    const int32_t *slot = job->model->slot;
    double *out = job->out, product = 0;
#pragma omp simd reduction(+ : product)
    for (int64_t j = part.begin; j < part.end; j++) {
        double solved = in[j] / diagonal[j];
        out[j] = slot[j] < 0 ? solved : 0;
        product += in[j] * out[j];
    }
    return (tally){{product}};
}

double curvature_solve(const curvature_model *model, const double *in, double *out) {
    int order = model->order;
    double product = 0, *solution = model->solution;
    if (order < model->task->rows->column_count + model->task->intercept)
        product = for_features(model->task, solve_diagonal, &(solving){model, in, out}).sum[0];
    if (order == 0)
        return product;
    for (int a = 0; a < order; a++)
        solution[a] = in[model->member[a]];
    basis_gradient_to_own(&model->basis, solution);
    /* OpenBLAS runs triangular solves of one vector on the calling thread. */
    cblas_dtrsv(CblasColMajor, CblasLower, CblasNoTrans, CblasNonUnit, order, model->factor, order,
                solution, 1);
    solution[order] = product;
    for (int a = 0; a < order; a++)
        solution[order] += solution[a] * solution[a];
    cblas_dtrsv(CblasColMajor, CblasLower, CblasTrans, CblasNonUnit, order, model->factor, order,
                solution, 1);
    basis_weights_to_plain(&model->basis, solution);
    /* OpenBLAS rounds differently on different processors. */
    ranks_broadcast(model->task->ranks, solution, (order + 1L) * (int64_t)sizeof *solution, 0);
    for (int a = 0; a < order; a++)
        out[model->member[a]] = solution[a];
    return solution[order];
}
