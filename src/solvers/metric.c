#include "solvers/metric.h"

#include "base/error.h"
#include "solvers/curvature.h"
#include "solvers/gram.h"
#include "solvers/ranking.h"

enum {
    LEVELS = 2048,
    MOST_BALANCING_ROUNDS = 40,
    LEAST_ORDER = 128,
    STALE_USES = 20,
    HARD_USES = 100
};
/* The covariance, the matrix, its factor and a worker's copy. */
enum { BYTES_AN_ENTRY = 4 * sizeof(double) };

#define FIRST_DOUBT 1e-3
#define LEAST_DOUBT 1e-12
#define LEAST_PARTIAL_DOUBT 1e-4
#define MOST_DOUBT 0.1

static tally clear_slots(void *context, span part) {
    memset((int32_t *)context + part.begin, -1, span_size(part) * sizeof(int32_t));
    return (tally){0};
}

void metric_start(metric *shape, step_model *model, arena *memory) {
    *shape = (metric){.model = model, .coupling = 1, .doubt = FIRST_DOUBT};
    shape->slot = ARENA_ARRAY(memory, int32_t, model->task->rows->column_count + 1);
    if (shape->slot)
        for_features(model->task, clear_slots, shape->slot);
}

void metric_take_members(metric *shape) {
    shape->spread = working_set_vector(shape->model->set);
    shape->inverse = working_set_vector(shape->model->set);
    shape->member = NULL;
}

void metric_stop(metric *shape) {
    arena_release(&shape->block_memory);
}

static double stiffness_of(const step_model *model, int64_t k) {
    return 1 - model->task->l1_ratio + model->damping[k] + 1e-200;
}

static tally set_spreads(void *context, span part) {
    const metric *shape = context;
    const step_model *model = shape->model;
    for (int64_t k = part.begin; k < part.end; k++) {
        double squares = model->task->rows->value ? model->task->c * shape->spread[k]
                                                  : model->mass * model->mean[k];
        double centred = squares - model->mass * model->mean[k] * model->mean[k];
        shape->spread[k] = clamped(centred, 1e-13 * squares, INFINITY);
        shape->inverse[k] = 1 / (shape->spread[k] + stiffness_of(model, k));
    }
    return (tally){0};
}

/* Four levels to a doubling of the spread. A member without a weight may never get one. */
static void levels_of(const void *context, span members, int *levels) {
    const metric *shape = context;
    const step_model *model = shape->model;
    for (int64_t k = members.begin; k < members.end; k++) {
        double claim = shape->spread[k] * (model->weights[k] != 0 ? 1 : 0.25);
        uint64_t bits;
        memcpy(&bits, &claim, sizeof bits);
        levels[k - members.begin] =
            (int)max_of(0, min_of((int64_t)(bits >> 50) - 4 * 1023 + LEVELS / 2, LEVELS - 1));
    }
}

static void set_slots(const metric *shape, bool taken) {
    const working_set *set = shape->model->set;
    for (int place = 0; place < shape->block.order; place++)
        shape->slot[set->feature[shape->member[place]]] = taken ? place : -1;
    shape->slot[set->task->rows->column_count] = shape->block.order;
}

/* The tension cannot hold the means of huge columns finely enough. */
static bool block_holds_mean(const metric *shape) {
    return shape->basis.count > 0 && !shape->model->task->intercept;
}

/* The Gram matrix has one more column, for a feature of 1, which holds the sample's sums. */
static void centre_sample(const metric *shape) {
    int64_t order = shape->block.order, size = order + 1;
    double *gram = shape->covariance, mass = gram[size * size - 1] + 1e-300;
    if (block_holds_mean(shape))
        for (int64_t a = 0; a < order; a++)
            gram[a * size + order] = 0;
    for (int64_t a = 0; a < order; a++)
        for (int64_t b = a; b < order; b++)
            gram[a * size + b] = gram[a * size + b] / mass -
                                 gram[a * size + order] / mass * (gram[b * size + order] / mass);
}

static double measure_coupling(const metric *shape) {
    int64_t order = shape->block.order, size = order + 1;
    const double *covariance = shape->covariance;
    double sum = 0;
    for (int64_t a = 0; a < order; a++)
        for (int64_t b = a + 1; b < order; b++) {
            double variances = covariance[a * size + a] * covariance[b * size + b];
            sum +=
                variances > 0 ? covariance[a * size + b] * covariance[a * size + b] / variances : 0;
        }
    return 2 * sum / (double)size;
}

static passel_status sample_block(metric *shape, double cost, passel_error *error) {
    const step_model *model = shape->model;
    int order = shape->block.order;
    gram_request request = {.task = model->task,
                            .slot = shape->slot,
                            .order = order + 1,
                            .row_weight = model->row_curvature,
                            .total_weight = model->mean[model->set->count] + 1e-200,
                            .cost = cost,
                            .wants_exact = true,
                            .stream_name = ++shape->builds << 32,
                            .basis = &shape->basis};
    set_slots(shape, true);
    passel_status status = gram_estimate(&request, shape->covariance, error);
    set_slots(shape, false);
    centre_sample(shape);
    shape->coupling = measure_coupling(shape);
    shape->exact = request.exact;
    return status;
}

/* The block does more where the members are strongly correlated. */
static double worth_of(const metric *shape) {
    return clamped(0.6 * shape->coupling, 0.25, 4);
}

/* About a tenth of the work that the block serves, in the unit of sweep_cost. */
static double build_cost(const metric *shape) {
    double sweeps = fmax(2, 0.1 * (shape->uses + shape->past_uses / 4));
    return sweeps * worth_of(shape) * working_set_sweep_cost(shape->model->set);
}

/* One worker solves the block at every move, which must not outlast the others' sweep. But after a
 * hard solve, a block that holds every weight is worth a stretch. */
static int choose_order(const metric *shape, double cost) {
    const working_set *set = shape->model->set;
    double order = curvature_order_within(set->task, cost / 2);
    double sweep = working_set_sweep_cost(set) / set->task->workers->worker_count;
    double support = 1.1 * (double)shape->model->support;
    if (shape->uses > HARD_USES && support < 3 * order)
        order = fmax(order, support);
    else if (order < fmin(support, (double)set->count))
        order = fmin(order, fmax(LEAST_ORDER, sqrt(0.25 * worth_of(shape) * sweep)));
    order = fmin(order, sqrt((double)problem_spare_bytes(set->task) / BYTES_AN_ENTRY));
    return (int)fmin(order, (double)set->count);
}

/* False without memory. */
static bool make_block(metric *shape, int order) {
    arena *memory = &shape->block_memory;
    arena_release(memory);
    dense_lasso_start(&shape->block, order, memory);
    shape->member = ARENA_ARRAY(memory, uint32_t, order);
    shape->covariance = ARENA_ARRAY(memory, double, (order + 1L) * (order + 1));
    shape->block_mean = ARENA_ARRAY(memory, double, order);
    shape->block_moves = ARENA_ARRAY(memory, double, order + 1);
    return !memory->failed;
}

void metric_keep(metric *shape, ledger *notes) {
    int64_t members = shape->model->set->count, order = shape->block.order;
    LEDGER_ITEM(notes, order);
    if (!ledger_bounded(notes, order, members + 1) ||
        (notes->reading && !ledger_allocated(notes, make_block(shape, (int)order))))
        return;
    ledger_indices(notes, shape->member, order, members);
    LEDGER_ARRAY(notes, shape->covariance, (order + 1) * (order + 1));
    basis_keep(&shape->basis, order, order + 1, notes);
    LEDGER_ARRAY(notes, shape->spread, members);
    LEDGER_ITEM(notes, shape->doubt);
    LEDGER_ITEM(notes, shape->exact);
    LEDGER_ITEM(notes, shape->coupling);
    LEDGER_ITEM(notes, shape->uses);
    LEDGER_ITEM(notes, shape->past_uses);
    LEDGER_ITEM(notes, shape->builds);
}

static passel_status build_block(metric *shape, passel_error *error) {
    const working_set *set = shape->model->set;
    double cost = build_cost(shape);
    int order = choose_order(shape, cost);
    shape->past_uses += shape->uses;
    shape->uses = 0;
    ranking heaviest = {levels_of, shape, LEVELS, 0, order, set->count};
    if (!make_block(shape, order) || ranking_pick(set->task, heaviest, shape->member).count < 0)
        return FAIL_NO_MEMORY(error);
    return sample_block(shape, cost, error);
}

/* These members go undamped: each alone moves the products far more than they do together. */
static void fill_heavy_members(metric *shape, double mass, double doubt) {
    const column_basis *basis = &shape->basis;
    dense_lasso *block = &shape->block;
    const int64_t order = block->order;
    for (int k = basis->first; k < basis->count; k++) {
        const int64_t a = basis->place[k];
        block->matrix[a * order + a] =
            mass * fmax(0, shape->covariance[a * (order + 1) + a]) * (1 + doubt);
        shape->model->damping[shape->member[a]] = 0;
    }
    basis_matrix root;
    basis_block_to_plain(basis, (block_matrix){block->matrix, block->order}, root);
    const int count = block->heavy_count = basis->count - basis->first;
    for (int k = 0; k < count; k++) {
        block->heavy[k] = (heavy_entry){basis->place[basis->first + k]};
        memcpy(block->heavy[k].root, root[basis->first + k] + basis->first, count * sizeof(double));
        block->heavy[k].root[count + k] =
            sqrt(stiffness_of(shape->model, shape->member[block->heavy[k].entry]));
        for (int other = basis->first; other < basis->count; other++)
            block->matrix[block->heavy[k].entry * order + basis->place[other]] = 0;
    }
}

static void fill_block(metric *shape) {
    const step_model *model = shape->model;
    int64_t order = shape->block.order;
    double *matrix = shape->block.matrix, mass = model->task->c * model->mean[model->set->count];
    double doubt = shape->exact && shape->uses == 0 ? LEAST_DOUBT : shape->doubt;
    doubt = shape->basis.count > 0 ? fmax(doubt, LEAST_PARTIAL_DOUBT) : doubt;
    for (int64_t a = 0; a < order; a++) {
        for (int64_t b = a; b < order; b++)
            matrix[a * order + b] = matrix[b * order + a] =
                mass * shape->covariance[a * (order + 1) + b];
        int64_t k = shape->member[a];
        /* The sample can miss a rare feature's rows. */
        double sampled = fmax(0, matrix[a * order + a]), missed = shape->spread[k] - 2 * sampled;
        matrix[a * order + a] =
            sampled + fmax(0, missed) + doubt * shape->spread[k] + stiffness_of(model, k);
        shape->inverse[k] = 0;
        shape->block_mean[a] = block_holds_mean(shape) ? 0 : model->mean[k];
    }
    if (shape->basis.count > 0)
        fill_heavy_members(shape, mass, doubt);
}

passel_status metric_update(metric *shape, bool may_sample, passel_error *error) {
    const step_model *model = shape->model;
    if (model->task->rows->value)
        working_set_sweep(model->set, (sweep_job){.weight = model->row_curvature, .squares = true},
                          shape->spread);
    for_members(model->set, set_spreads, shape);
    if ((!shape->member || (may_sample && shape->uses >= STALE_USES)) && build_block(shape, error))
        return error->status;
    /* Where the other members set the pace, a sharper block would only make its face restless. */
    bool partial = shape->block.order < model->support && !model->compensated;
    shape->doubt = fmax(partial ? LEAST_PARTIAL_DOUBT : LEAST_DOUBT, shape->doubt * 0.3);
    fill_block(shape);
    return PASSEL_OK;
}

static void set_block_point(metric *shape, proximal_request request) {
    for (int place = 0; place < shape->block.order; place++) {
        int64_t k = shape->member[place];
        shape->block.point[place] = request.origin[k] + request.step[k];
    }
}

void metric_aim(metric *shape, proximal_request request) {
    set_block_point(shape, request);
    dense_lasso_factor(&shape->block);
}

bool metric_doubt(metric *shape, proximal_request request, double excess) {
    if (shape->doubt >= MOST_DOUBT)
        return false;
    shape->doubt = fmin(MOST_DOUBT, fmax(shape->doubt, 1e-6) * excess);
    fill_block(shape);
    metric_aim(shape, request);
    return true;
}

/* The mean's outer product ties the members together only through one number, `tension`, which is
 * mass * mean.move at the solution. For a given tension they are solved apart. */
typedef struct {
    metric *shape;
    proximal_request request;
    double tension;
    double *move;
} trial;

enum { DRIFT, GIVE, FALL };

static tally move_light_members(void *context, span part) {
    const trial *job = context;
    const double *mean = job->shape->model->mean, *inverse = job->shape->inverse;
    proximal_request at = job->request;
    double penalty = at.length * at.penalty, tension = job->tension;
    double drift = 0, give = 0, fall = 0, *move = job->move;
#pragma omp simd reduction(+ : drift, give, fall)
    for (int64_t k = part.begin; k < part.end; k++) {
        double slope = at.length * at.gradient[k] + tension * mean[k];
        double point = at.origin[k] + at.step[k];
        move[k] = clamped(-point, -(slope + penalty) * inverse[k], (penalty - slope) * inverse[k]);
        drift += mean[k] * move[k];
        give += (move[k] != -point ? mean[k] : 0) * mean[k] * inverse[k];
        fall -= chord_of(at.penalty, point, move[k], at.gradient[k]);
    }
    return (tally){{drift, give, fall}};
}

static tally move_block(const trial *job, bool keep_face) {
    metric *shape = job->shape;
    dense_lasso *block = &shape->block;
    proximal_request at = job->request;
    for (int place = 0; place < block->order; place++)
        block->slope[place] =
            at.length * at.gradient[shape->member[place]] + job->tension * shape->block_mean[place];
    dense_lasso_solve(block, at.length * at.penalty, keep_face);
    tally found = {0};
    for (int place = 0; place < block->order; place++) {
        double move = block->move[place];
        found.sum[DRIFT] += shape->block_mean[place] * move;
        found.sum[FALL] -=
            chord_of(at.penalty, block->point[place], move, at.gradient[shape->member[place]]);
    }
    return found;
}

/* The tension lies between these. */
typedef struct {
    double low, high;
} bracket;

/* Whether the tension is right enough for these moves. If not, narrows the bracket. */
static bool is_balanced(const trial *job, tally light, tally block, double slack, bracket *range) {
    double mass = job->shape->model->mass, fall = light.sum[FALL] + block.sum[FALL];
    double excess = light.sum[DRIFT] + block.sum[DRIFT] - job->tension / mass;
    if (excess == 0 || mass * excess * excess <= slack * job->request.length * fall)
        return true;
    *(excess > 0 ? &range->low : &range->high) = job->tension;
    return false;
}

/* Newton's method on a falling, piecewise linear function, in which the block, the dear part, is
 * taken to keep its face. Returns the light members' tally at the tension that it ends on. */
static tally balance_light_members(trial *job, tally block, bracket known) {
    metric *shape = job->shape;
    bracket range = known;
    double mass = shape->model->mass;
    double block_give = dense_lasso_inverse_form(&shape->block, shape->block_mean);
    for (int round = 0;; round++) {
        tally light = for_members(shape->model->set, move_light_members, job);
        if (round == MOST_BALANCING_ROUNDS || is_balanced(job, light, block, 0.02, &range))
            return light;
        double excess = light.sum[DRIFT] + block.sum[DRIFT] - job->tension / mass;
        double next = job->tension + excess / (light.sum[GIVE] + block_give + 1 / mass);
        if (next == job->tension)
            return light;
        /* A step past what is known shows that the block's face has to change. */
        if (!(next > known.low && next < known.high) && isfinite(known.high - known.low)) {
            job->tension = (known.low + known.high) / 2;
            return for_members(shape->model->set, move_light_members, job);
        }
        next = next > range.low && next < range.high ? next : (range.low + range.high) / 2;
        block.sum[DRIFT] -= block_give * (next - job->tension);
        job->tension = next;
    }
}

/* The first tension may be far off, and is kept from disturbing the block's face. */
static void balance_tension(trial *job) {
    bracket range = {-INFINITY, INFINITY};
    tally block = move_block(job, true);
    for (int round = 0; round < MOST_BALANCING_ROUNDS; round++) {
        double before = job->tension;
        tally light = balance_light_members(job, block, range);
        block = move_block(job, false);
        if (is_balanced(job, light, block, 0.05, &range) || (round > 0 && job->tension == before))
            return;
    }
}

/* OpenBLAS rounds differently on different processors. */
static void adopt_first_rank(trial *job) {
    const metric *shape = job->shape;
    double *shared = shape->block_moves;
    int order = shape->block.order;
    memcpy(shared, shape->block.move, order * sizeof *shared);
    shared[order] = job->tension;
    ranks_broadcast(shape->model->task->ranks, shared, (order + 1L) * (int64_t)sizeof *shared, 0);
    memcpy(shape->block.move, shared, order * sizeof *shared);
    job->tension = shared[order];
    for_members(shape->model->set, move_light_members, job);
}

void metric_solve(metric *shape, proximal_request request, double *move) {
    trial job = {shape, request, 0, move};
    set_block_point(shape, request);
    if (shape->model->task->intercept) {
        for_members(shape->model->set, move_light_members, &job);
        move_block(&job, false);
    } else {
        balance_tension(&job);
    }
    if (shape->model->task->ranks)
        adopt_first_rank(&job);
    for (int place = 0; place < shape->block.order; place++)
        move[shape->member[place]] = shape->block.move[place];
}
