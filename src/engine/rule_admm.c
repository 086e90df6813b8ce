/* Consensus ADMM. Workers solve their own rows near z (admm_workers.h), and z follows from the sum
 * W of every worker's latest w = y + rho x:
 *     z = soft(W, r) / (R + 1 - r),    with R the sum of the workers' rho.
 * Only changes of w travel. An epoch is several iterations, after which all workers have one z. */
#include "base/error.h"
#include "engine/admm_workers.h"
#include "solvers/warm_duals.h"

#include <math.h>

enum { USUAL_ROUNDS = 10, PATIENT_ITERATIONS = 2000, SETTLING_ITERATIONS = 1000 };

typedef struct {
    rule_setting setting;
    admm_workers crew;
    group_state *groups; /* NULL when all ranks wait for each other */
    double *sum;         /* W. Under groups only the leaders keep it up */
    double first_rho, gap_at_repair;
    int64_t iterations;
    stall_watch objective_watch, gap_watch;
    arena memory;
} admm_run;

static double all_rho(const admm_run *run) {
    return run->crew.rho * plan_all_replicas(run->setting.seating);
}

/* The intercept's rho over the features'. */
static double intercept_share(const admm_run *run) {
    return 1 / run->crew.intercept_ease;
}

typedef struct {
    const admm_run *run;
    const float *changes;
    double *z;
} consensus_job;

static tally add_part(void *context, span part) {
    const consensus_job *job = context;
    for (int64_t j = part.begin; j < part.end; j++)
        job->run->sum[j] += job->changes[j];
    return (tally){0};
}

static void add_changes(void *context, const float *changes) {
    const admm_run *run = context;
    for_weights(run->setting.task, add_part, &(consensus_job){run, changes});
}

static tally shrink_part(void *context, span part) {
    const consensus_job *job = context;
    const double *sum = job->run->sum, ratio = job->run->setting.task->l1_ratio;
    double scale = 1 / (all_rho(job->run) + (1 - ratio));
    for (int64_t j = part.begin; j < part.end; j++)
        job->z[j] = (sum[j] - clamped(sum[j], -ratio, ratio)) * scale;
    return (tally){0};
}

static void find_consensus(void *context, double *z) {
    const admm_run *run = context;
    const problem *task = run->setting.task;
    int64_t last = task->rows->column_count;
    for_features(task, shrink_part, &(consensus_job){run, .z = z});
    z[last] = task->intercept ? run->sum[last] / (all_rho(run) * intercept_share(run)) : 0;
}

static bool solve_a_little(void *context) {
    return admm_workers_advance(&((admm_run *)context)->crew);
}

static void iterate_together(admm_run *run) {
    const problem *task = run->setting.task;
    while (!admm_workers_advance(&run->crew))
        ;
    problem_sum_over_ranks(task, run->crew.change, task->rows->column_count + 1, NUMBER_FLOAT);
    add_changes(run, run->crew.change);
    find_consensus(run, task->weights);
}

/* W = u + R z - sum(rho (z - anchor)), afresh. The float32 changes make it drift from that. */
static void repair(void *state) {
    admm_run *run = state;
    const problem *task = run->setting.task;
    const admm_workers *crew = &run->crew;
    int64_t last = task->rows->column_count;
    double own_rho = crew->anchor_rho * run->setting.seating->replica_count;
    for (int64_t j = 0; j <= last; j++)
        run->sum[j] = own_rho * (crew->anchor[j] - task->weights[j]);
    problem_sum_over_ranks(task, run->sum, last + 1, NUMBER_DOUBLE);
    sweep_run(run->setting.sweep, (sweep_job){.weight = task->dual});
    for (int64_t j = 0; j <= last; j++) {
        double share = j < last ? 1 : intercept_share(run);
        run->sum[j] = task->c * run->setting.sweep->total[j] +
                      share * (run->sum[j] + all_rho(run) * task->weights[j]);
    }
}

/* Every worker has the same z here, so all their terms of W move to the new rho at once, with each
 * y as it was. No stale term ever holds another rho than R counts. */
static void change_rho(admm_run *run, double factor) {
    const problem *task = run->setting.task;
    int64_t last = task->rows->column_count;
    double rise = all_rho(run) * (factor - 1);
    for (int64_t j = 0; j < last; j++)
        run->sum[j] += rise * task->weights[j];
    run->sum[last] += rise * intercept_share(run) * task->weights[last];
    run->crew.rho *= factor;
}

/* Of z - anchor, which times rho is a worker's part of the dual residual. */
enum { STEP_SQUARES, STEP_ALONG, GREATEST_STEP };

static tally measure_steps(void *context, span part) {
    const admm_workers *crew = context;
    const double *z = crew->task->weights;
    double squares = 0, along = 0, greatest = 0;
#pragma omp simd reduction(+ : squares, along) reduction(max : greatest)
    for (int64_t j = part.begin; j < part.end; j++) {
        double step = z[j] - crew->anchor[j];
        squares += step * step;
        along += step * z[j];
        greatest = fabs(step) > greatest ? fabs(step) : greatest;
    }
    return (tally){{squares, along, greatest}};
}

static tally sum_row_gaps(void *context, span part) {
    const problem *task = context;
    double gaps = 0;
    for (int64_t i = part.begin; i < part.end; i++)
        if (row_weight(&task->losses, i) > 0)
            gaps += row_gap(&task->losses, i, task->product[i], task->dual[i]);
    return (tally){{gaps}};
}

/* Sums over the ranks. */
typedef struct {
    /* Of s = sum(rho (z - anchor)). The first two are bounds, which are exact in lockstep. */
    double norm, greatest, along, intercept;
    double workers_moved, z_moved; /* squared, and once for each worker */
} residuals;

static residuals measure_residuals(admm_run *run) {
    const problem *task = run->setting.task;
    int64_t last = task->rows->column_count;
    tally steps = for_features(task, measure_steps, &run->crew);
    double greatest = 0, workers = run->setting.seating->replica_count;
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        greatest = fmax(greatest, task->tallies[worker].sum[GREATEST_STEP]);
    double rho = run->crew.anchor_rho * workers, squares = steps.sum[STEP_SQUARES];
    double step = task->weights[last] - run->crew.anchor[last], share = intercept_share(run);
    double all[] = {
        rho * sqrt(squares), rho * greatest,  rho * steps.sum[STEP_ALONG],
        rho * share * step,  run->crew.moved, workers * (squares + share * step * step)};
    ranks_sum(task->ranks, all, COUNT_OF(all));
    return (residuals){all[0], all[1], fabs(all[2]), fabs(all[3]), all[4], all[5]};
}

/* u is off by s from a slope of the penalty at z. Balancing the classes moves it further, by the
 * intercept's residual times the mean row. */
static double estimate_gap(const admm_run *run, residuals now, double objective) {
    problem *task = run->setting.task;
    double shift = now.intercept * sqrt(run->setting.scale.mean_squared_norm);
    double gap = task->c * fmax(0, for_rows(task, sum_row_gaps, task).sum[0]);
    /* Under pure L1 the certificate scales the duals down by the greatest excess. */
    double scaled = task->loss == LOSS_HINGE ? objective : problem_penalty(task);
    gap += task->l1_ratio == 1 ? scaled * fmax(now.greatest, shift / 4) + now.along
                               : (now.norm * now.norm + shift * shift) / (2 * (1 - task->l1_ratio));
    return objective > 0 ? gap / objective : 0;
}

/* Balances the primal residual, the workers' distance from agreement, against the dual one, z's
 * own movement. The corrections die away, since ADMM is sure to converge only once rho is still. */
static void adapt_rho(admm_run *run, residuals now) {
    double pace = 0.2 / (1 + (double)run->iterations / SETTLING_ITERATIONS);
    double factor = pow(now.workers_moved / now.z_moved, pace),
           so_far = run->crew.rho / run->first_rho;
    if (!isnan(factor))
        change_rho(run, clamped(factor, fmax(0.25, 1e-9 / so_far), fmin(4, 1e9 / so_far)));
}

static bool has_stalled(admm_run *run, double objective, double gap, int rounds) {
    int64_t waited = min_of(stall_wait(&run->objective_watch, objective, 0.99),
                            stall_wait(&run->gap_watch, gap + 1e-15, 0.5));
    return !isfinite(gap) || waited * rounds > PATIENT_ITERATIONS;
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    (void)error;
    admm_run *run = state;
    const problem *task = run->setting.task;
    int rounds = run->setting.seating->rounds ? run->setting.seating->rounds : USUAL_ROUNDS;
    if (run->groups)
        groups_run(run->groups, rounds);
    for (int round = 0; round < rounds && !run->groups; round++)
        iterate_together(run);
    admm_workers_account(&run->crew);
    run->iterations += rounds;
    residuals now = measure_residuals(run);
    sweep_run(run->setting.sweep, (sweep_job){.vector = task->weights, .product = task->product});
    double objective = problem_loss(task, &task->losses) + problem_penalty(task);
    outcome->gap = estimate_gap(run, now, objective);
    outcome->stalled = has_stalled(run, objective, outcome->gap, rounds);
    if (run->iterations % USUAL_ROUNDS < rounds)
        adapt_rho(run, now);
    if (outcome->gap < 1e-4 * run->gap_at_repair) {
        repair(run);
        run->gap_at_repair = outcome->gap;
    }
    return PASSEL_OK;
}

static void choose_first_rho(admm_run *run) {
    const problem *task = run->setting.task;
    row_scale scale = run->setting.scale;
    double squared_norm = scale.squared_norm > 0 ? scale.squared_norm : 1;
    run->first_rho = 0.1 * task->c * problem_typical_curvature(task) * squared_norm;
    run->crew.anchor_rho = run->crew.rho = run->first_rho;
    run->crew.intercept_ease = fmax(scale.mean_squared_norm, squared_norm / 30);
}

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    admm_run *run = state;
    problem *task = setting->task;
    int64_t last = task->rows->column_count;
    run->setting = *setting;
    run->gap_at_repair = 1;
    if (!setting->warm)
        task->weights[last] = task->base_intercept;
    else if (!setting->has_duals)
        warm_duals_suit(task);
    choose_first_rho(run);
    admm_workers_start(&run->crew, setting, &run->memory);
    run->sum = ARENA_ARRAY(&run->memory, double, last + 1);
    if (task->ranks && setting->seating->groups.route)
        run->groups = groups_start(task->ranks, setting->seating->groups, task->all_reduce,
                                   (group_client){run, last + 1, run->crew.change, task->weights,
                                                  solve_a_little, add_changes, find_consensus},
                                   &run->memory);
    if (run->memory.failed)
        return FAIL_NO_MEMORY(error);
    run->sum[last] = all_rho(run) * intercept_share(run) * task->weights[last];
    if (setting->warm)
        repair(run);
    return PASSEL_OK;
}

static void offer(void *state) {
    problem_clear_shifts(((admm_run *)state)->setting.task);
}

static void stop(void *state) {
    arena_release(&((admm_run *)state)->memory);
}

static void keep(void *state, ledger *notes) {
    admm_run *run = state;
    const problem *task = run->setting.task;
    admm_workers_keep(&run->crew, notes);
    LEDGER_ARRAY(notes, task->weights, task->rows->column_count + 1);
    LEDGER_ARRAY(notes, run->sum, task->rows->column_count + 1);
    LEDGER_ITEM(notes, run->gap_at_repair);
    LEDGER_ITEM(notes, run->iterations);
    LEDGER_ITEM(notes, run->objective_watch);
    LEDGER_ITEM(notes, run->gap_watch);
}

const rule RULE_ADMM = {"admm", true, sizeof(admm_run), start, epoch, offer,
                        repair, stop, .keep = keep};
