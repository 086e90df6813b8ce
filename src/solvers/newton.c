#include "solvers/newton.h"

#include "base/error.h"
#include "solvers/certificate.h"
#include "solvers/line_search.h"
#include "solvers/smoothing.h"
#include "solvers/tangent.h"

#include <string.h>

enum { MAX_SWEEPS_A_STEP = 2000, SHORT_SOLVE = 4, MOST_REFINEMENTS = 8, STIFFEST = 1000000 };

passel_status newton_start(newton *state, sweeper *sweep, bool warm, passel_error *error) {
    problem *task = sweep->task;
    *state = (newton){
        .sweep = sweep, .task = task, .nonlinearity = task->loss == LOSS_SQUARED ? 0 : INFINITY};
    int64_t size = task->rows->column_count + 1;
    state->row_curvature = ARENA_ARRAY(&state->memory, double, task->rows->count);
    state->residual = ARENA_ARRAY(&state->memory, double, size);
    state->step = ARENA_ARRAY(&state->memory, double, size);
    state->spare_product = ARENA_ARRAY(&state->memory, double, task->rows->count);
    state->direction = ARENA_ARRAY(&state->memory, double, size);
    curvature_start(&state->model, sweep, &state->memory);
    if (state->memory.failed)
        return FAIL_NO_MEMORY(error);
    state->objective = tangent_start(task, warm);
    return PASSEL_OK;
}

void newton_keep(newton *state, ledger *notes) {
    problem_keep(state->task, notes);
    curvature_keep(&state->model, notes);
    LEDGER_ITEM(notes, state->objective);
    LEDGER_ITEM(notes, state->gap_estimate);
    LEDGER_ITEM(notes, state->nonlinearity);
    LEDGER_ITEM(notes, state->sweeps_since_build);
    LEDGER_ITEM(notes, state->last_sweeps);
}

void newton_stop(newton *state) {
    curvature_stop(&state->model);
    arena_release(&state->memory);
}

/* With every row on a straight piece of its loss, the intercept's step would have no end. */
static tally lend_curvature(void *context, span part) {
    const newton *state = context;
    for (int64_t i = part.begin; i < part.end; i++)
        state->row_curvature[i] = 1e-3 * row_weight(&state->task->smooth, i);
    return (tally){0};
}

/* The penalty's part of a gradient or of a Hessian product: the intercept has none. */
static inline double penalised(const problem *task, const double *vector, int64_t j) {
    return j < task->rows->column_count ? vector[j] : 0;
}

static tally set_residual(void *context, span part) {
    const newton *state = context;
    const problem *task = state->task;
    double squares = 0;
    for (int64_t j = part.begin; j < part.end; j++) {
        state->residual[j] = task->c * state->sweep->total[j] - penalised(task, task->weights, j);
        state->step[j] = 0;
        squares += penalised(task, state->residual, j) * state->residual[j];
    }
    return (tally){{squares}};
}

static double residual_gap(const newton *state, double squares) {
    double imbalance = state->residual[state->task->rows->column_count];
    return (squares + imbalance * imbalance * state->imbalance_reach) / 2;
}

/* Sets the right-hand side of Newton's equations, and renews the preconditioner when the sweeps
 * made with the old one have cost as much as a new one. */
static passel_status set_up_equations(newton *state, passel_error *error) {
    problem *task = state->task;
    tangent rows = tangent_take(task, state->objective, NULL, state->row_curvature);
    if (rows.curved_rows == 0 && task->intercept)
        for_rows(task, lend_curvature, state);
    double mass = rows.dual_mass, mean_norm = mass / fmax(rows.duals, 1e-200);

    state->imbalance_reach = mean_norm * mean_norm;
    bool compensate = state->compensated =
        certificate_needs_compensation(task, mass, state->objective);
    if (compensate && sweep_allow_compensated(state->sweep, error))
        return error->status;
    sweep_run(state->sweep, (sweep_job){.weight = task->dual, .compensated = compensate});
    for_weights(task, set_residual, state);
    if (state->model.builds > 0 && !compensate && state->sweeps_since_build < 3)
        return PASSEL_OK;
    state->sweeps_since_build = 0;
    return curvature_build(&state->model, state->row_curvature,
                           fmax(LEAST_BUILD_SWEEPS, state->last_sweeps), error);
}

typedef struct {
    const newton *state;
    double factor;
} conjugate_move;

static tally turn_direction(void *context, span part) {
    const conjugate_move *move = context;
    double *direction = move->state->direction, factor = move->factor;
    const double *solved = move->state->sweep->total;
    for (int64_t j = part.begin; j < part.end; j++)
        direction[j] = solved[j] + factor * direction[j];
    return (tally){0};
}

static tally finish_hessian_product(void *context, span part) {
    const newton *state = context;
    const problem *task = state->task;
    double *product = state->sweep->total, curvature = 0;
    for (int64_t j = part.begin; j < part.end; j++) {
        product[j] = task->c * product[j] + penalised(task, state->direction, j);
        curvature += product[j] * state->direction[j];
    }
    return (tally){{curvature}};
}

static tally advance_step(void *context, span part) {
    const conjugate_move *move = context;
    const newton *state = move->state;
    double squares = 0, factor = move->factor;
    for (int64_t j = part.begin; j < part.end; j++) {
        state->step[j] += factor * state->direction[j];
        state->residual[j] -= factor * state->sweep->total[j];
        squares += penalised(state->task, state->residual, j) * state->residual[j];
    }
    return (tally){{squares}};
}

typedef struct {
    double decrement;    /* step.H.step: twice the fall that the quadratic model promises */
    double residual_gap; /* the part of the duality gap that the residual causes */
} solution;

/* Far from the optimum a rough step does as well as an exact one. The step that can finish the job
 * is solved until its residual allows the proof. */
static bool solved_enough(const newton *state, solution found, double remaining_share) {
    double allowed = state->task->tolerance * (state->objective - found.decrement / 2);
    /* Far below its start, the residual is rounding, and solving for it sends huge collinear
     * columns apart. The next step starts lower, and can go on from there. */
    double least_share = found.decrement > 1e-22 * state->objective ? 1e-14 : 1e-30;
    double row_gaps = state->nonlinearity * found.decrement * found.decrement;
    if (row_gaps < 0.7 * allowed)
        return found.residual_gap < 0.9 * allowed - fmax(row_gaps, 0.2 * allowed) ||
               remaining_share < least_share;
    double nearness = sqrt(found.decrement / state->objective);
    return remaining_share < fmin(0.1, nearness);
}

static tally sum_squares(void *context, span part) {
    const double *vector = context;
    double squares = 0;
    for (int64_t j = part.begin; j < part.end; j++)
        squares += vector[j] * vector[j];
    return (tally){{squares}};
}

/* What will be left of the residual's gap once a move along the heavy columns has cleared theirs.
 */
static double light_gap(const newton *state) {
    const heavy_columns *heavy = &state->model.heavy;
    double held[MOST_BASIS_COLUMNS] = {0};
    heavy_columns_swap(heavy, state->residual, held);
    double squares = for_features(state->task, sum_squares, state->residual).sum[0];
    heavy_columns_swap(heavy, state->residual, held);
    double root = sqrt(squares) +
                  sqrt(heavy->light_trace * heavy_columns_solve(heavy, state->residual, NULL));
    return root * root / 2;
}

static bool has_heavy_columns(const newton *state) {
    return state->compensated && state->model.heavy.basis.count > 0;
}

static tally clear_part(void *context, span part) {
    memset((double *)context + part.begin, 0, span_size(part) * sizeof(double));
    return (tally){0};
}

/* Leaves the preconditioned residual in the sweeper. */
static double precondition(const newton *state, bool heavy_only) {
    double *solved = state->sweep->total;
    if (!heavy_only)
        return curvature_solve(&state->model, state->residual, solved);
    for_weights(state->task, clear_part, solved);
    return heavy_columns_solve(&state->model.heavy, state->residual, solved);
}

static solution solve_equations(newton *state, double *row_scratch, bool heavy_only) {
    problem *task = state->task;
    double first = precondition(state, heavy_only), size = first, turn = 0;
    solution found = {0};
    for (state->last_sweeps = 0; size > 0 && state->last_sweeps < MAX_SWEEPS_A_STEP;) {
        for_weights(task, turn_direction, &(conjugate_move){state, turn});
        sweep_run(state->sweep, (sweep_job){.vector = state->direction,
                                            .product = row_scratch,
                                            .weight = state->row_curvature,
                                            .times_product = true});
        state->last_sweeps++;
        double length = size / for_weights(task, finish_hessian_product, state).sum[0];
        if (!(length > 0 && isfinite(length)))
            break;
        double squares = for_weights(task, advance_step, &(conjugate_move){state, length}).sum[0];
        found.decrement += length * size;
        found.residual_gap =
            has_heavy_columns(state) ? light_gap(state) : residual_gap(state, squares);
        double next = precondition(state, heavy_only);
        bool done = heavy_only ? next < 1e-20 * first ||
                                     state->last_sweeps == state->model.heavy.basis.count
                               : solved_enough(state, found, next / first);
        if (done || problem_must_end_step(task))
            break;
        turn = next / size;
        size = next;
    }
    state->sweeps_since_build += state->last_sweeps;
    return found;
}

static tally move_weights(void *context, span part) {
    const newton *state = context;
    const problem *task = state->task;
    double squares = 0, step_squares = 0;
    for (int64_t j = part.begin; j < part.end; j++) {
        task->weights[j] += state->length * state->step[j];
        squares += penalised(task, task->weights, j) * task->weights[j];
        step_squares += penalised(task, state->step, j) * state->step[j];
    }
    return (tally){{squares, step_squares}};
}

/* A row's dual then stays in its box while its product changes by less than 1 / STIFFEST. */
static tally confine_duals(void *context, span part) {
    const newton *state = context;
    const problem *task = state->task;
    const loss_shape *shape = &task->losses.shape;
    for (int64_t i = part.begin; i < part.end; i++) {
        double weight = row_weight(&task->losses, i), dual = task->sign[i] * task->dual[i];
        if (weight == 0)
            continue;
        double down = weight * shape->least_dual - dual, up = weight * shape->most_dual - dual;
        double shift = clamped(task->sign[i] * task->dual_shift[i], down, up);
        task->dual_shift[i] = task->sign[i] * shift;
        state->row_curvature[i] =
            fmin(state->row_curvature[i], STIFFEST * fmin(shift - down, up - shift));
    }
    return (tally){0};
}

static tally shift_duals(void *context, span part) {
    const newton *state = context;
    for (int64_t i = part.begin; i < part.end; i++)
        state->task->dual_shift[i] -= state->row_curvature[i] * state->spare_product[i];
    return (tally){0};
}

/* Sets the residual to that of the duals. Returns the features' part of their gap. */
static double measure_duals(newton *state) {
    const problem *task = state->task;
    for_rows(task, confine_duals, state);
    sweep_run(
        state->sweep,
        (sweep_job){.weight = task->dual, .weight_shift = task->dual_shift, .compensated = true});
    return residual_gap(state, for_weights(task, set_residual, state).sum[0]);
}

/* Huge values magnify the rounding of a step until its duals prove nothing. Ever smaller steps
 * that only the duals take mend that. Returns the features' part of the gap. */
static double refine_duals(newton *state, double allowed, bool heavy_only) {
    const int step_sweeps = state->last_sweeps;
    double gap = measure_duals(state);
    double before = INFINITY;
    for (int round = 0; round < MOST_REFINEMENTS && gap > allowed && gap < before / 4; round++) {
        before = gap;
        solve_equations(state, state->spare_product, heavy_only);
        sweep_run(state->sweep,
                  (sweep_job){.vector = state->step, .product = state->spare_product});
        for_rows(state->task, shift_duals, state);
        gap = measure_duals(state);
    }
    state->last_sweeps = step_sweeps;
    return gap;
}

/* With huge values the duals lag far behind the weights. The decrement then judges the step, and
 * the duals are refined only for a proof. `row_gaps` counts the duals' clipping too. */
static void estimate_gap(newton *state, solution found, double row_gaps, double unclipped_gaps) {
    problem *task = state->task;
    bool proof_failed = state->gap_estimate > 0 && state->gap_estimate <= task->tolerance;
    bool heavy = has_heavy_columns(state);
    /* A long solve has a poor preconditioner, and its decrement may be far too low. */
    double near = (state->last_sweeps <= SHORT_SOLVE ? 1 : 1e-6) * task->tolerance;
    if (heavy)
        row_gaps =
            unclipped_gaps + 2 * state->model.heavy.light_share * (row_gaps - unclipped_gaps);
    bool lags = state->compensated && found.decrement < near * state->objective &&
                row_gaps + found.residual_gap > unclipped_gaps + 3 * found.decrement;
    double guess = lags ? 3 * found.decrement : found.residual_gap;
    state->gap_estimate =
        smoothing_review(task, lags ? unclipped_gaps : row_gaps, guess, &state->objective);
    if (state->gap_estimate > task->tolerance ||
        !(heavy || lags || (state->compensated && proof_failed)))
        return;
    double room = (task->tolerance - state->gap_estimate) * state->objective + guess;
    double gap = heavy ? refine_duals(state, 0.95 * room, true) : INFINITY;
    if (gap > room && (!heavy || found.decrement < near * state->objective)) {
        gap = refine_duals(state, room / 2, false);
        gap = heavy && gap > room ? refine_duals(state, 0.95 * room, true) : gap;
    }
    state->gap_estimate += (gap - guess) / state->objective;
}

passel_status newton_step(newton *state, passel_error *error) {
    problem *task = state->task;
    if (set_up_equations(state, error))
        return error->status;
    solution found = solve_equations(state, task->dual_shift, false);
    sweep_run(state->sweep, (sweep_job){.vector = state->step, .product = task->dual_shift});
    state->length = line_search(task, state->step, task->dual_shift, state->objective);
    tangent_outcome rows = tangent_follow(task, state->row_curvature, state->length);
    tally weights = for_weights(task, move_weights, state);
    state->objective = rows.loss + weights.sum[0] / 2;
    state->rows_moving = rows.moving;
    double overshoot = (state->length - 1) * (state->length - 1) * weights.sum[1];
    double row_gaps = rows.row_gaps + rows.clipped / 2 + overshoot / 2;
    state->nonlinearity = row_gaps / (found.decrement * found.decrement);
    estimate_gap(state, found, row_gaps, rows.row_gaps + overshoot / 2);
    return PASSEL_OK;
}
