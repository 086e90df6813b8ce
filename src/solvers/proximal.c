#include "solvers/proximal.h"

#include "base/error.h"
#include "solvers/certificate.h"
#include "solvers/curvature.h"
#include "solvers/line_search.h"
#include "solvers/mending.h"
#include "solvers/smoothing.h"

/* The next step renews the metric, so a hard model is better left to that. */
enum { MOST_SWEEPS_A_STEP = 200 };

/* A rough step ends when the proximal steps promise this share of what the first did. */
#define ROUGH_SHARE 0.05

static tally count_weights(void *context, span part) {
    const double *weights = context;
    int64_t count = 0;
    for (int64_t j = part.begin; j < part.end; j++)
        count += weights[j] != 0;
    return (tally){{(double)count}};
}

passel_status proximal_start(proximal *state, sweeper *sweep, bool warm, passel_error *error) {
    problem *task = sweep->task;
    *state = (proximal){.task = task, .path = {task->c, task->c}, .mend_below = 1.5};
    state->least_curvature = ARENA_ARRAY(&state->memory, float, task->rows->count);
    state->model =
        (step_model){.set = &state->set,
                     .task = task,
                     .row_curvature = ARENA_ARRAY(&state->memory, double, task->rows->count),
                     .caution = task->loss == LOSS_SQUARED ? 0 : 0.03};
    metric_start(&state->shape, &state->model, &state->memory);
    if (state->memory.failed)
        return FAIL_NO_MEMORY(error);
    state->objective = tangent_start(task, warm);
    state->penalty = warm ? problem_penalty(task) : 0;
    if (warm)
        state->model.support = (int64_t)for_features(task, count_weights, task->weights).sum[0];
    return working_set_start(&state->set, sweep, error);
}

void proximal_stop(proximal *state) {
    metric_stop(&state->shape);
    working_set_stop(&state->set);
    arena_release(&state->memory);
}

static bool has_all_features(const proximal *state) {
    return state->set.count == state->task->rows->column_count;
}

double proximal_objective(const proximal *state) {
    return state->penalty +
           state->path.final_c / state->path.c * (state->objective - state->penalty);
}

static void enter_stage(proximal *state) {
    double growth = state->path.c / state->task->c;
    state->objective = state->penalty + growth * (state->objective - state->penalty);
    state->task->c = state->path.c;
    state->settled = has_all_features(state);
}

/* A member's pull is still on the move, by about the root of its curvature times its share of the
 * last fall. It stays while that could make it a violator. */
static tally favour_members(void *context, span part) {
    const proximal *state = context;
    const problem *task = state->task;
    double *total = state->set.sweep->total, most = 0.99 * task->l1_ratio / task->c;
    double share = 0.3 * state->last_fall / (double)(state->model.support + 1);
    for (int64_t k = part.begin; k < part.end; k++) {
        double *sum = &total[state->set.feature[k]], size = fabs(*sum);
        *sum = fmax(size, fmin(most, size + sqrt(share * state->shape.spread[k]) / task->c));
    }
    return (tally){0};
}

static passel_status take_members(proximal *state, passel_error *error) {
    step_model_take_members(&state->model);
    metric_take_members(&state->shape);
    descent_take_members(&state->solve, &state->shape);
    return state->set.member_memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

static void keep_progress(proximal *state, ledger *notes) {
    LEDGER_ITEM(notes, state->path);
    LEDGER_ITEM(notes, state->stage_solved);
    LEDGER_ITEM(notes, state->objective);
    LEDGER_ITEM(notes, state->penalty);
    LEDGER_ITEM(notes, state->gap_estimate);
    LEDGER_ITEM(notes, state->steps);
    LEDGER_ITEM(notes, state->mend_below);
    LEDGER_ITEM(notes, state->keeps_flat_rows);
    LEDGER_ITEM(notes, state->first_fall);
    LEDGER_ITEM(notes, state->last_fall);
    LEDGER_ITEM(notes, state->spent);
    LEDGER_ITEM(notes, state->settled);
    LEDGER_ITEM(notes, state->model.support);
    LEDGER_ITEM(notes, state->model.caution);
    LEDGER_ITEM(notes, state->solve.length);
}

/* Taking the members spoils the problem's shifts, so those come after. */
void proximal_keep(proximal *state, ledger *notes) {
    working_set_keep(&state->set, notes);
    if (notes->status ||
        (notes->reading && !ledger_allocated(notes, !take_members(state, &(passel_error){0}))))
        return;
    problem_keep(state->task, notes);
    metric_keep(&state->shape, notes);
    LEDGER_ARRAY(notes, state->model.weights, state->set.count + 1);
    LEDGER_ARRAY(notes, state->model.scale, state->set.count);
    LEDGER_ARRAY(notes, state->least_curvature, state->task->rows->count);
    keep_progress(state, notes);
}

/* Judges the features outside the set by the problem's duals, which takes a pass over all rows. */
static passel_status review_set(proximal *state, passel_error *error) {
    problem *task = state->task;
    working_set *set = &state->set;
    bool stepped = state->steps > 0;
    sweep_run(set->sweep, (sweep_job){.weight = task->dual,
                                      .weight_shift = stepped ? task->dual_shift : NULL,
                                      .sifted = true});
    for_members(set, favour_members, state);
    set_review found;
    if (working_set_review(set, state->model.support, &found, error))
        return error->status;
    if (!stepped) {
        stages_begin(&state->path, (double)set->count, (double)task->all_rows, found.typical_pull);
        enter_stage(state);
    }
    bool near = stepped && state->last_fall < 0.01 * state->objective;
    state->settled =
        has_all_features(state) || (near && found.violators <= state->model.support / 100);
    state->first_fall = state->spent = 0;
    return found.changed ? take_members(state, error) : PASSEL_OK;
}

/* When the set has little more to give, or the work on it has cost as much as a review. A settled
 * set is left to the certificate, and reviewed if that fails. */
static bool review_is_due(const proximal *state) {
    if (has_all_features(state))
        return false;
    if (state->gap_estimate <= state->task->tolerance)
        return true;
    double patience = state->settled ? 30 : 3;
    return state->spent > patience * sweep_cost(state->task) ||
           (!state->settled && state->last_fall <= state->first_fall / 10);
}

static passel_status set_up_step(proximal *state, passel_error *error) {
    problem *task = state->task;
    step_model *model = &state->model;
    /* The last step's duals are nearer the optimum's than the new slopes are. */
    if (state->steps > 0 && review_is_due(state) && review_set(state, error))
        return error->status;
    if (state->stage_solved) {
        stages_advance(&state->path);
        enter_stage(state);
    }
    tangent rows = tangent_take(task, state->keeps_flat_rows ? 0 : state->objective,
                                state->least_curvature, model->row_curvature);
    stages_observe(&state->path, (double)model->support, rows.curved_rows);
    if (state->steps == 0 && review_set(state, error))
        return error->status;
    /* The certificate allows for the worst rounding, and sums are seldom near that. */
    model->compensated =
        certificate_needs_compensation(task, 1e-3 * rows.dual_mass, state->objective);
    if (model->compensated && sweep_allow_compensated(state->set.sweep, error))
        return error->status;
    model->objective = state->objective;
    step_model_update(model, true);
    return metric_update(&state->shape, true, error);
}

static bool may_finish(const proximal *state) {
    return state->settled && stages_done(&state->path);
}

static double allowed_gap(const problem *task, double objective) {
    return 0.95 * task->tolerance * objective;
}

/* What the rows would leave of the allowed gap, were the step to end here. */
typedef struct {
    double room, fall;
    int sweeps;
} outlook;

static void renew_outlook(proximal *state, double allowed, outlook *seen) {
    const descent *solve = &state->solve;
    if (solve->fall <= 1.5 * seen->fall && solve->sweeps < 2 * seen->sweeps + 20)
        return;
    *seen = (outlook){allowed, solve->fall, solve->sweeps};
    if (state->task->loss == LOSS_SQUARED)
        return;
    step_model_multiply(&state->model, solve->step);
    tangent_outcome rows = tangent_foresee(state->task, state->model.row_curvature);
    seen->room -= rows.row_gaps + (mending_applies(state->task) ? rows.clipped_work : 0);
}

/* Far from the optimum a rough step does as well as an exact one. The step that can finish the job
 * is solved until its duals allow the proof, or can be mended to. */
static void solve_model(proximal *state) {
    problem *task = state->task;
    descent *solve = &state->solve;
    descent_begin(solve);
    outlook seen = {0};
    double first = 0;
    for (bool done = false; !(done && solve->clean) && solve->sweeps < MOST_SWEEPS_A_STEP &&
                            descent_advance(solve, done);) {
        first = fmax(first, solve->promise);
        double share = solve->promise / first, left = state->objective - solve->fall;
        double allowed = allowed_gap(task, fmax(left, state->objective / 10));
        member_gap members = descent_gap(solve, true);
        double nearest = mending_applies(task)
                             ? fmin(members.gap, members.slack / state->mend_below)
                             : members.gap;
        if (seen.sweeps == 0 && share > ROUGH_SHARE && nearest > allowed)
            continue;
        if (stages_want_more(&state->path, members.slack / state->objective) && share > 1e-3)
            continue;
        if (!may_finish(state))
            return;
        renew_outlook(state, allowed, &seen);
        if (!(seen.room > 0.3 * allowed))
            return;
        done = nearest < seen.room || share < 1e-20;
    }
}

enum { VALUE, SLOPE, CURVATURE };

/* Up to length 1 the L1 penalty is below its chord. */
static tally penalty_along(void *context, span part) {
    const proximal *state = context;
    const double *weights = state->model.weights, *step = state->solve.step;
    double ratio = state->task->l1_ratio, ridge = 1 - ratio, value = 0, slope = 0, squares = 0;
    for (int64_t k = part.begin; k < part.end; k++) {
        value += penalty_of(ratio, weights[k]);
        slope += chord_of(ratio, weights[k], step[k], ridge * weights[k]);
        squares += step[k] * step[k];
    }
    return (tally){{value, slope, ridge * squares}};
}

/* Only the whole step makes exact zeros, so it is taken if it gains a fair part of `fall`. */
static double choose_length(proximal *state, double fall) {
    tally along = for_members(&state->set, penalty_along, state);
    penalty_line penalty = {along.sum[VALUE], along.sum[SLOPE], along.sum[CURVATURE],
                            .capped = true,
                            .whole_below = state->objective * (1 + 1e-14) - 0.3 * fall};
    return line_search_under(state->task, penalty, state->task->dual_shift, state->objective);
}

typedef struct {
    const proximal *state;
    double length;
} weight_move;

enum { PENALTY, SUPPORT };

static tally move_members(void *context, span part) {
    const weight_move *job = context;
    const proximal *state = job->state;
    double penalty = 0, support = 0;
    for (int64_t k = part.begin; k < part.end; k++) {
        double weight = state->model.weights[k] += job->length * state->solve.step[k];
        state->task->weights[state->set.feature[k]] = weight;
        penalty += penalty_of(state->task->l1_ratio, weight);
        support += weight != 0;
    }
    return (tally){{penalty, support}};
}

static void move_weights(proximal *state, double length) {
    problem *task = state->task;
    tally moved = for_members(&state->set, move_members, &(weight_move){state, length});
    task->weights[task->rows->column_count] += length * state->solve.step[state->set.count];
    state->penalty = moved.sum[PENALTY];
    state->model.support = (int64_t)moved.sum[SUPPORT];
}

/* `gain` is the step's fall over the model's, which damping alone would raise towards 2. */
static void adjust_caution(step_model *model, double length, double gain) {
    double factor = gain > 1.4 ? 0.1 : 0.5;
    model->caution =
        fmin(1e9, model->caution * (length < 1 ? 1 / sqrt(fmax(length, 1e-3)) : factor));
}

static standing take_step(proximal *state) {
    problem *task = state->task;
    step_model *model = &state->model;
    standing now = {descent_gap(&state->solve, false)};
    double fall =
        state->solve.fall + model->mass * model->intercept_step * model->intercept_step / 2;
    step_model_multiply(model, state->solve.step);
    double length = choose_length(state, fall), before = state->objective;
    tangent_learn(task, model->row_curvature, length == 1, state->least_curvature);
    now.rows = tangent_follow(task, model->row_curvature, length);
    now.rows.row_gaps += (1 - length) * fall;
    move_weights(state, length);
    state->objective = now.rows.loss + state->penalty;
    state->rows_moving = now.rows.moving;
    adjust_caution(model, length, (before - state->objective) / fall);
    state->first_fall = state->spent == 0 ? fall : state->first_fall;
    state->last_fall = fall;
    state->spent += (state->solve.sweeps + 4) * working_set_sweep_cost(&state->set);
    return now;
}

static passel_status mend_if_near(proximal *state, standing *now, passel_error *error) {
    const problem *task = state->task;
    double room = allowed_gap(task, state->objective) - now->rows.row_gaps;
    bool needed = now->members.gap > room || sqrt(now->rows.clipped) > 0.1 * task->tolerance;
    bool near = now->members.slack + now->rows.clipped_work < 1.5 * state->mend_below * room;
    if (!(mending_applies(task) && may_finish(state) && needed && near))
        return PASSEL_OK;
    state->model.objective = state->objective;
    if (mending_run(&state->solve, room, state->penalty, now, error))
        return error->status;
    if (now->members.gap > room) {
        state->mend_below /= 2;
        /* Rows without curvature cannot be mended, and many of them can add up to a violation. */
        state->keeps_flat_rows |= now->members.gap > 100 * room;
    }
    return PASSEL_OK;
}

static passel_status step_at_stage(proximal *state, passel_error *error) {
    if (set_up_step(state, error))
        return error->status;
    solve_model(state);
    standing now = take_step(state);
    state->stage_solved = stages_may_advance(&state->path, now.rows.row_gaps / state->objective,
                                             now.members.slack / state->objective);
    if (mend_if_near(state, &now, error))
        return error->status;
    /* The hinge's centres need not wait for duals that would survive scaling. */
    double slack = fmin(now.members.gap, now.members.slack);
    double scaling = (now.members.gap - slack) / state->objective;
    state->gap_estimate =
        smoothing_review(state->task, now.rows.row_gaps, slack, &state->objective) + scaling;
    if (!stages_done(&state->path))
        state->gap_estimate = 1;
    state->steps++;
    return PASSEL_OK;
}

passel_status proximal_step(proximal *state, passel_error *error) {
    problem *task = state->task;
    task->c = state->path.c;
    passel_status status = step_at_stage(state, error);
    task->c = state->path.final_c;
    return status;
}
