/* The constants are fitted to runs on text, one-hot and dense data, with C from 0.01 to 100. Costs
 * are in nanoseconds of one core. */
#include "engine/forecast.h"

#include "solvers/curvature.h"

static double epochs_for(const problem *task, double stiffness) {
    double digits = fmin(12, fmax(2, -log10(task->tolerance)));
    return digits * (0.5 + 2 * pow(stiffness, 0.4));
}

double forecast_stiffness(const problem *task, row_scale scale) {
    return task->c * problem_typical_curvature(task) * scale.squared_norm;
}

double forecast_epochs(const problem *task, row_scale scale, int movers) {
    return epochs_for(task,
                      forecast_stiffness(task, scale) * movers * fmax(1, pow(movers / 2.0, 0.25)));
}

/* Workers that share a copy of the sum each search every row, and any beyond those wait. */
static double shared_sweep_cost(const problem *task) {
    int sharers = sweep_sharers(task);
    double searches = sharers > 1 ? 60.0 * sharers * problem_mean_rows(task) : 0;
    double idle = (double)task->workers->worker_count / (sharers * sweep_affordable_copies(task));
    return (sweep_cost(task) + searches) * fmax(1, idle);
}

/* The workers wait while a vector over the features goes out and comes back. Between hosts this
 * assumes ten gigabits a second. */
static double crossing_cost(const problem *task, size_t width) {
    double a_byte = !task->ranks ? 0 : (ranks_on_one_host(task->ranks) ? 0.15 : 0.8);
    return 2 * a_byte * (double)(task->rows->column_count * width) * task->workers->worker_count;
}

passel_status forecast_rules(problem *task, row_scale scale, const plan *seating,
                             rule_forecast *forecast, passel_error *error) {
    const sparse_rows *rows = task->rows;
    double stiffness = forecast_stiffness(task, scale);
    double epoch_cost = problem_mean_nonzeros(task) + 60 * problem_mean_rows(task) +
                        crossing_cost(task, sizeof(float)) +
                        (double)rows->column_count * seating->replica_count;
    int movers =
        seating->rank_count *
        (seating->schedule == SCHEDULE_HOT_COLD ? seating->worker_count : seating->replica_count);
    double dual_cost = epoch_cost * forecast_epochs(task, scale, movers);

    int order = curvature_order_within(task, LEAST_BUILD_SWEEPS * sweep_cost(task));
    double sweep = shared_sweep_cost(task) + crossing_cost(task, sizeof(double));
    double newton_cost =
        26 * sweep + 100 * problem_mean_rows(task) +
        0.05 * (1 + task->workers->worker_count / 2.0 + 8.0 / seating->rank_count) * pow(order, 3);
    /* Newton's method pays for stiffness only in the features that its block leaves out. */
    if (order < rows->column_count) {
        double light_share = 1;
        if (newton_cost < dual_cost && sample_light_share(task, order, &light_share, error))
            return error->status;
        newton_cost += 12 * sweep * epochs_for(task, stiffness * light_share);
    }
    /* The squared loss takes one Newton step. Both rules take several times as long on the hinge.
     * There and on its square, rows rest for most of the dual rule's epochs. */
    newton_cost *= task->loss == LOSS_HINGE ? 4 : (task->loss == LOSS_SQUARED ? 0.5 : 1);
    dual_cost *= task->loss == LOSS_HINGE ? 1.5 : 1;
    forecast->epoch_cost = epoch_cost;
    epoch_cost *= task->loss == LOSS_HINGE || task->loss == LOSS_SQUARED_HINGE ? 0.4 : 1;
    /* Any rule is instant on a tiny problem, and Newton's ends well inside the tolerance. */
    forecast->newton_first = newton_cost < fmax(dual_cost, 2e6);
    forecast->busy_workers = seating->schedule == SCHEDULE_HOT_COLD ? seating->worker_count / 5.0
                                                                    : seating->replica_count;
    forecast->dual_cost = dual_cost;
    forecast->newton_cost = newton_cost;
    forecast->epoch_budget = 1.5 * newton_cost / epoch_cost;
    return PASSEL_OK;
}
