/* Costs are in the nanoseconds of forecast.c, and fitted to text, one-hot and dense rows of 3 to
 * 300 classes. */
#include "engine/bundle_shape.h"

#include "solvers/momentum.h"

/* A wave runs until its slowest class is done, and its float64 sweep costs about two epochs. */
#define SLOWEST_CLASS 1.15
enum { SWEEP_EPOCHS = 2 };

typedef struct {
    const problem *task;
    row_scale scale;
    int64_t classes;
} shape_search;

static int replicas_each(bundle_shape shape) {
    return shape.replicas / shape.bundles;
}

static bool may_need_momentum(const shape_search *search, bundle_shape shape) {
    double stiffness = forecast_stiffness(search->task, search->scale) * replicas_each(shape);
    return momentum_is_on(momentum_start(2.5 * stiffness, replicas_each(shape), false).step);
}

static double bytes_of(const shape_search *search, bundle_shape shape) {
    const sparse_rows *rows = search->task->rows;
    double strands = (double)shape.kernels->width * shape.bundles;
    double a_cell = 12.0 * replicas_each(shape) + 8 * may_need_momentum(search, shape);
    return strands * a_cell * (double)rows->column_count +
           (8 * strands + 25.0 * shape.classes) * (double)rows->count;
}

/* A lone class's arrays lie unused meanwhile, and the bound grows with the model. */
static double bytes_allowed(const shape_search *search) {
    const sparse_rows *rows = search->task->rows;
    return (double)problem_spare_bytes(search->task) + 40 * (double)rows->count +
           (32 + 16 * (double)search->classes) * (double)rows->column_count;
}

/* By the clock, as are the costs below. */
static double epoch_time(const shape_search *search, bundle_shape shape) {
    const sparse_rows *rows = search->task->rows;
    double width = shape.kernels->width, replicas = replicas_each(shape);
    double a_cell = (replicas > 1 ? 1.3 * replicas : 0.3) + may_need_momentum(search, shape);
    return ((1.5 + 0.08 * width) * (double)rows_nonzeros(rows) +
            (80 + (search->task->loss == LOSS_LOGISTIC ? 4 : 8) * width) * (double)rows->count +
            a_cell * width * (double)rows->column_count) /
           replicas;
}

static double total_time(const shape_search *search, bundle_shape shape) {
    const problem *task = search->task;
    /* The forecast counts on rows that rest, which they seldom could in all classes at once. */
    double rests = task->loss == LOSS_HINGE ? 2.7 : (task->loss == LOSS_SQUARED_HINGE ? 1.4 : 1);
    double epochs =
        forecast_epochs(task, search->scale, replicas_each(shape)) * SLOWEST_CLASS * rests;
    double waves = ceil((double)search->classes / shape.classes);
    return waves * (epochs + SWEEP_EPOCHS) * epoch_time(search, shape) +
           0.2 * bytes_of(search, shape) / shape.replicas;
}

/* Keeps in `best` the quickest shape of this width, if it takes less than `time`. */
static void try_width(const shape_search *search, const bundle_kernels *kernels, bundle_shape *best,
                      double *time) {
    int workers = search->task->workers->worker_count;
    for (int bundles = 1; bundles <= min_of(workers, search->classes); bundles++) {
        int64_t waves = (search->classes - 1) / ((int64_t)bundles * kernels->width) + 1;
        bundle_shape shape = {kernels, (int)((search->classes - 1) / waves + 1), bundles, bundles};
        for (; shape.replicas <= workers && bytes_of(search, shape) <= bytes_allowed(search);
             shape.replicas += bundles) {
            double own = total_time(search, shape);
            if (own < *time) {
                *best = shape;
                *time = own;
            }
        }
    }
}

bundle_shape bundle_shape_choose(const problem *task, row_scale scale, const rule_forecast *alone,
                                 int64_t classes) {
    shape_search search = {task, scale, classes};
    double newton = alone->newton_cost / task->workers->worker_count;
    double dual = (alone->dual_cost + alone->epoch_cost) / alone->busy_workers;
    /* Where Newton's method would run, a wrong forecast costs more, and tiny problems are instant.
     */
    double time = (double)classes * (alone->newton_first ? 0.8 * fmin(newton, dual) : dual);
    if (alone->newton_first && time < 2e6)
        return (bundle_shape){0};
    bundle_shape best = {0};
    for (const bundle_kernels *kernels = task->kernels->bundles; kernels->width > 0; kernels++)
        try_width(&search, kernels, &best, &time);
    if (!best.kernels)
        return best;
    double epoch = epoch_time(&search, best);
    /* A lone class has more replicas, so its epochs achieve less. */
    double worth = forecast_epochs(task, scale, (int)ceil(alone->busy_workers)) /
                   forecast_epochs(task, scale, replicas_each(best));
    best.break_even = epoch / (worth * alone->epoch_cost / alone->busy_workers);
    best.epoch_budget =
        (alone->newton_first ? 0.8 : alone->patience) * best.classes * newton / epoch;
    return best;
}
