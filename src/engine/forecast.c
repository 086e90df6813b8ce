/* The constants are fitted to runs on text, one-hot and dense data, with C from 0.01 to 100. Costs
 * are in nanoseconds of one core. */
#include "engine/forecast.h"

#include "solvers/curvature.h"

static double digits_wanted(const problem *task) {
    return fmin(12, fmax(2, -log10(task->tolerance)));
}

static double epochs_for(const problem *task, double stiffness) {
    return (task->loss == LOSS_SQUARED_HINGE ? 0.5 : 1) * digits_wanted(task) *
           (0.5 + 2 * pow(stiffness, 0.4));
}

double forecast_stiffness(const problem *task, row_scale scale) {
    /* The rows that hold the weight set the pace, however few they are. */
    return task->c * LOSSES[task->loss].typical_curvature * task->typical_weight *
           scale.squared_norm;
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

/* The blocks that a fit samples and factors. Short rows make the samples cheap. */
static double block_cost(const problem *task, double order) {
    double length = (double)task->all_nonzeros / (double)task->all_rows;
    double sampling =
        8 * fmin(1, 30 * length * length / (order * order)) / ranks_count(task->ranks);
    return 0.05 * (1 + task->workers->worker_count / 2.0 + sampling) * pow(order, 3);
}

passel_status forecast_rules(problem *task, row_scale scale, const plan *seating,
                             rule_forecast *forecast, passel_error *error) {
    const sparse_rows *rows = task->rows;
    double stiffness = forecast_stiffness(task, scale);
    double nonzero_cost = ranks_any(task->ranks, task->masks.bits) ? 0.4 : 1;
    double epoch_cost = nonzero_cost * problem_mean_nonzeros(task) + 60 * problem_mean_rows(task) +
                        crossing_cost(task, sizeof(float)) +
                        (double)rows->column_count * seating->replica_count;
    int movers =
        seating->rank_count *
        (seating->schedule == SCHEDULE_HOT_COLD ? seating->worker_count : seating->replica_count);
    double dual_cost = epoch_cost * forecast_epochs(task, scale, movers);

    int order = curvature_order_within(task, LEAST_BUILD_SWEEPS * sweep_cost(task));
    bool dense =
        (double)task->all_nonzeros > 0.99 * (double)task->all_rows * (double)rows->column_count;
    double sweep =
        (dense ? 0.6 : 1) * shared_sweep_cost(task) + crossing_cost(task, sizeof(double));
    double newton_cost = 20 * sweep + 200 * problem_mean_rows(task) + block_cost(task, order);
    /* Newton's method pays for stiffness only in the features that its block leaves out. */
    if (order < rows->column_count) {
        double light_share = 1;
        if (newton_cost < dual_cost && sample_light_share(task, order, &light_share, error))
            return error->status;
        newton_cost += 10 * sweep * digits_wanted(task) * pow(stiffness * light_share, 0.4);
    }
    /* The squared loss takes one Newton step. The hinge takes many. There and on its square, rows
     * rest for most of the dual rule's epochs. */
    newton_cost *= task->loss == LOSS_HINGE ? 6 : (task->loss == LOSS_SQUARED ? 0.5 : 1);

    forecast->epoch_cost = epoch_cost;
    epoch_cost *= task->loss == LOSS_HINGE || task->loss == LOSS_SQUARED_HINGE ? 0.4 : 1;
    /* Any rule is instant on a tiny problem, and Newton's ends well inside the tolerance. */
    forecast->newton_first = newton_cost < fmax(dual_cost, 2e6);
    forecast->busy_workers = seating->schedule == SCHEDULE_HOT_COLD ? seating->worker_count / 5.0
                                                                    : seating->replica_count;
    forecast->dual_cost = dual_cost;
    forecast->newton_cost = newton_cost;
    /* Newton's cost is the surer where its block holds every feature. */
    forecast->patience = order < rows->column_count ? 3 : 1.5;
    forecast->epoch_budget = forecast->patience * newton_cost / epoch_cost;
    return PASSEL_OK;
}
