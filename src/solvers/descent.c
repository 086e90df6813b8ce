#include "solvers/descent.h"

#include <string.h>

/* A step goes at most this far along its direction. */
#define LONGEST_STRIDE 2.0

void descent_take_members(descent *run, metric *shape) {
    *run = (descent){.model = shape->model, .shape = shape, .length = 0.5};
    double **vectors[] = {&run->step,      &run->pull, &run->gradient,
                          &run->direction, &run->bend, &run->move};
    for (size_t k = 0; k < COUNT_OF(vectors); k++)
        *vectors[k] = working_set_vector(run->model->set);
}

static double ridge_of(const descent *run) {
    return run->mends ? 0 : 1 - run->model->task->l1_ratio;
}

static proximal_request request_of(const descent *run) {
    return (proximal_request){run->origin, run->step, run->gradient, run->penalty, run->length};
}

static tally reset_members(void *context, span part) {
    const descent *run = context;
    for (int64_t k = part.begin; k < part.end; k++) {
        run->step[k] = run->direction[k] = run->bend[k] = 0;
        run->pull[k] = run->model->pull[k];
        run->gradient[k] = ridge_of(run) * run->origin[k] - run->pull[k];
    }
    return (tally){0};
}

static void reset(descent *run) {
    run->curvature = run->fall = run->promise = 0;
    run->sweeps = 0;
    run->clean = true;
    for_members(run->model->set, reset_members, run);
    metric_aim(run->shape, request_of(run));
}

void descent_begin(descent *run) {
    run->mends = false;
    run->penalty = run->model->task->l1_ratio;
    run->origin = run->model->weights;
    reset(run);
}

void descent_mend(descent *run, double reach) {
    run->penalty = reach;
    run->mends = true;
    run->origin = run->model->zeros;
    reset(run);
}

enum { PROMISE, ALIGNMENT };

static tally judge_move(void *context, span part) {
    const descent *run = context;
    double ratio = run->penalty, chord = 0, alignment = 0;
#pragma omp simd reduction(+ : chord, alignment)
    for (int64_t k = part.begin; k < part.end; k++) {
        chord += chord_of(ratio, run->origin[k] + run->step[k], run->move[k], run->gradient[k]);
        alignment += run->move[k] * run->bend[k];
    }
    return (tally){{-chord, alignment}};
}

typedef struct {
    const descent *run;
    double factor;
} stride;

enum { CHORD, KINKS, VANISHING };

/* The last direction is added only as far as it keeps the signs that the proximal step chose. */
static tally turn_direction(void *context, span part) {
    const stride *job = context;
    const descent *run = job->run;
    const double *origin = run->origin, *step = run->step, *move = run->move;
    const double *gradient = run->gradient, ratio = run->penalty, factor = job->factor;
    double *direction = run->direction, chord = 0, kinks = 0, vanishing = 0;
#pragma omp simd reduction(+ : chord, kinks, vanishing)
    for (int64_t k = part.begin; k < part.end; k++) {
        double point = origin[k] + step[k], target = point + move[k];
        double turned = move[k] + factor * direction[k];
        turned = (point + turned) * target > 0 ? turned : -point;
        double size = fabs(turned);
        direction[k] = turned;
        chord += chord_of(ratio, point, turned, gradient[k]);
        kinks += (point + LONGEST_STRIDE * turned) * point < 0 ? size : 0;
        vanishing += turned == -point ? size : 0;
    }
    return (tally){{chord, 2 * ratio * kinks, vanishing}};
}

/* Turns the sweep's sum, in `move`, into the Hessian's product. */
static tally finish_bend(void *context, span part) {
    const descent *run = context;
    const step_model *model = run->model;
    double c = model->task->c, ridge = ridge_of(run), curvature = 0;
    const double *damping = run->mends ? model->zeros : model->damping;
#pragma omp simd reduction(+ : curvature)
    for (int64_t k = part.begin; k < part.end; k++) {
        run->bend[k] = c * run->move[k] + (ridge + damping[k]) * run->direction[k];
        curvature += run->bend[k] * run->direction[k];
    }
    return (tally){{curvature}};
}

static tally take_stride(void *context, span part) {
    const stride *job = context;
    const descent *run = job->run;
    double length = job->factor, c = run->model->task->c;
#pragma omp simd
    for (int64_t k = part.begin; k < part.end; k++) {
        double change = length * run->direction[k];
        bool vanishes = change == -(run->origin[k] + run->step[k]);
        run->step[k] = vanishes ? -run->origin[k] : run->step[k] + change;
        run->pull[k] -= length * c * run->move[k];
        run->gradient[k] += length * run->bend[k];
    }
    return (tally){0};
}

static tally choose_direction(descent *run) {
    const working_set *set = run->model->set;
    metric_solve(run->shape, request_of(run), run->move);
    tally found = for_members(set, judge_move, run);
    run->promise = found.sum[PROMISE] / run->length;
    double turn = run->curvature > 0 ? fmax(0, -found.sum[ALIGNMENT] / run->curvature) : 0;
    tally along = for_members(set, turn_direction, &(stride){run, turn});
    if (turn > 0 && !(along.sum[CHORD] < -0.1 * found.sum[PROMISE]))
        along = for_members(set, turn_direction, &(stride){run, 0});
    return along;
}

static void multiply_direction(descent *run) {
    const step_model *model = run->model;
    step_model_answer(model, run->direction);
    working_set_sweep(model->set,
                      (sweep_job){.vector = run->direction,
                                  .product = model->task->dual_shift,
                                  .weight = model->row_curvature,
                                  .times_product = true},
                      run->move);
    run->sweeps++;
    run->shape->uses++;
    run->curvature = fmax(0, for_members(model->set, finish_bend, run).sum[0]) + 1e-300;
}

/* `best` is the stride that the last direction should have had. Far too short a one shows a
 * direction that the sample took for flat. */
static void adjust_length(descent *run, double best) {
    double fitting = best * run->length;
    if (fitting < 0.02 && metric_doubt(run->shape, request_of(run), 1 / fitting))
        return;
    run->length = fmin(4, run->length * sqrt(sqrt(clamped(1.1 * best, 0.01, 10))));
}

/* Up to a stride of 1 the penalty is below its chord, and beyond it rises by at most the kinks
 * more. */
bool descent_advance(descent *run, bool tidy) {
    if (problem_must_end_step(run->model->task))
        return false;
    tally along = choose_direction(run);
    double chord = along.sum[CHORD];
    if (!(chord < 0))
        return false;
    multiply_direction(run);
    double best = -chord / run->curvature, length = best;
    if (best > 1)
        length = clamped(best - along.sum[KINKS] / run->curvature, 1, LONGEST_STRIDE);
    if (tidy && along.sum[VANISHING] > 0 && best > 0.55)
        length = 1;
    for_members(run->model->set, take_stride, &(stride){run, length});
    run->clean = length == 1 || along.sum[VANISHING] == 0;
    run->fall -= length * (chord + length * run->curvature / 2);
    adjust_length(run, best);
    return true;
}

typedef struct {
    const descent *run;
    const double *damping;
} pairing;

enum { WORK, MISFIT, SLACK, ELASTIC, RIDGE };

static tally judge_members(void *context, span part) {
    const pairing *job = context;
    const double *origin = job->run->model->weights;
    const double *step = job->run->mends ? job->run->model->zeros : job->run->step;
    const double *pulls = job->run->pull;
    double ratio = job->run->model->task->l1_ratio, ridge = 1 - ratio;
    double work = 0, misfit = 0, slack = 0, elastic = 0, squares = 0, greatest = 0;
#pragma omp simd reduction(+ : work, misfit, slack, elastic, squares) reduction(max : greatest)
    for (int64_t k = part.begin; k < part.end; k++) {
        double pull = pulls[k] - job->damping[k] * step[k];
        double weight = origin[k] + step[k], own = (copysign(ratio, weight) - pull) * weight;
        double beyond = pull - clamped(pull, -ratio, ratio), residual = ridge * weight - beyond;
        work += pull * weight;
        misfit += own;
        slack += fabs(own);
        elastic += 2 * ridge * (own + beyond * weight) + residual * residual;
        squares += weight * weight;
        greatest = fabs(pull) > greatest ? fabs(pull) : greatest;
    }
    return (tally){
        {work, misfit, slack, elastic, ridge * squares / 2, [TALLY_GREATEST] = greatest}};
}

member_gap descent_gap(const descent *run, bool damped) {
    const problem *task = run->model->task;
    tally found = for_members(run->model->set, judge_members,
                              &(pairing){run, damped ? run->model->damping : run->model->zeros});
    double ratio = task->l1_ratio, cut = fmax(0, 1 - ratio / found.sum[TALLY_GREATEST]);
    double misfit = found.sum[MISFIT] + found.sum[RIDGE], objective = run->model->objective;
    /* Scaling costs the rows too: at first order under the hinge, and otherwise at second. */
    double rows = task->loss == LOSS_HINGE ? cut * fmax(0, objective - found.sum[WORK])
                                           : cut * cut * objective;
    double scaled = fabs(misfit + cut * found.sum[WORK]) + rows;
    double elastic = ratio < 1 ? found.sum[ELASTIC] / (2 * (1 - ratio)) : INFINITY;
    return (member_gap){fmin(scaled, elastic), fmin(misfit, elastic),
                        fmin(found.sum[SLACK] + found.sum[RIDGE], elastic)};
}
