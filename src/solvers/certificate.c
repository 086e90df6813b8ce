/* For duals a in [0, 1] with u = C sum(a y x), and sum(a y) = 0 if there is an intercept,
 *     primal - dual = C sum(loss(m) + a m - entropy(a)) + |w - u|^2 / 2,    m = y(w.x + b).
 * Every term is at least 0, so the sums do not cancel. docs/accuracy.md lists the allowances. */
#include "solvers/certificate.h"

#include "solvers/compensated.h"
#include "solvers/logistic.h"

#include <float.h>

typedef struct {
    sweeper *sweep;
    problem *task;
    int heavy_sign;
    double shrink; /* the share of the heavier class's duals to take off */
    double weight_norm;
} judgement;

/* Bounds the error of a sum of `terms` products, over the sum of their magnitudes. */
static double rounding_of(int64_t terms) {
    return (double)(terms + 4) * DBL_EPSILON;
}

static double sweep_rounding(const problem *task, bool compensate) {
    double plain = rounding_of(task->rows->count + task->workers->worker_count);
    return compensate ? 2 * DBL_EPSILON * plain : plain;
}

bool certificate_needs_compensation(const problem *task, double dual_mass, double objective) {
    double error = task->c * dual_mass * sweep_rounding(task, false);
    return error * error > 1e-3 * task->tolerance * objective;
}

enum { IMBALANCE, IMBALANCE_ERROR, POSITIVE_DUALS, NEGATIVE_DUALS, DUAL_MASS };

/* Shrinks the heavier class, and keeps dual + dual_shift inside the box exactly. */
static tally confine_duals(void *context, span part) {
    const judgement *job = context;
    const problem *task = job->task;
    compensated imbalance = {0};
    double totals[2] = {0}, mass = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        double sign = task->sign[i], dual = sign * task->dual[i],
               shift = sign * task->dual_shift[i];
        shift -= (task->sign[i] == job->heavy_sign ? job->shrink : 0) * (dual + shift);
        double room = dual < 0.5 ? 0.5 : 1 - dual;
        shift = shift > -dual ? (shift < room ? shift : room) : -dual;
        task->dual_shift[i] = sign * shift;
        imbalance = compensated_add(imbalance, exact_sum(sign * dual, sign * shift));
        totals[sign < 0] += dual + shift;
        mass += (dual + shift) * sqrt(task->squared_norm[i]);
    }
    return (tally){{imbalance.sum, imbalance.error, totals[0], totals[1], mass}};
}

/* Makes the dual point feasible, but for rounding. */
static tally balance_duals(judgement *job) {
    tally duals = for_rows(job->task, confine_duals, job);
    double imbalance = problem_compensated_total(job->task, IMBALANCE);
    if (!job->task->intercept || imbalance == 0)
        return duals;
    job->heavy_sign = imbalance > 0 ? 1 : -1;
    job->shrink =
        fmin(1, fabs(imbalance) / duals.sum[imbalance > 0 ? POSITIVE_DUALS : NEGATIVE_DUALS]);
    return for_rows(job->task, confine_duals, job);
}

/* Bounds the share by which one class would still have to shrink for sum(a y) to be exactly 0. */
static double leftover_share(const problem *task, const tally *duals) {
    if (!task->intercept)
        return 0;
    double positive = duals->sum[POSITIVE_DUALS], negative = duals->sum[NEGATIVE_DUALS];
    double imbalance = fabs(problem_compensated_total(task, IMBALANCE)) +
                       sweep_rounding(task, true) * (positive + negative);
    return fmin(1, 2 * imbalance / fmax(positive, negative));
}

/* Bounds the rounding of a row's product. Cauchy-Schwarz is free, but too coarse where a huge value
 * meets a tiny weight, and there the terms may also cancel: that product is taken again with care.
 */
static double settle_product(const judgement *job, int64_t i, double *visits) {
    const problem *task = job->task;
    sparse_row row = row_at(task->rows, i);
    double intercept = task->weights[task->rows->column_count], magnitude = fabs(intercept);
    double doubt =
        rounding_of(row.length) * (sqrt(task->squared_norm[i]) * job->weight_norm + magnitude);
    if (doubt < 1e-2 * fmin(task->tolerance, 1e-5))
        return doubt;
    compensated product = {intercept, 0};
    for (int64_t k = 0; k < row.length; k++) {
        compensated term = exact_product(row_value(&row, k), task->weights[row.column[k]]);
        product = compensated_add(product, term);
        magnitude += fabs(term.sum);
    }
    *visits += (double)row.length;
    task->product[i] = product.sum;
    return DBL_EPSILON * (fabs(product.sum) + 8 * rounding_of(row.length) * magnitude);
}

enum { LOSS, ROW_GAPS, MAGNITUDE, VISITS };

static tally judge_rows(void *context, span part) {
    const judgement *job = context;
    const problem *task = job->task;
    compensated losses = {0};
    tally found = {0};
    for (int64_t i = part.begin; i < part.end; i++) {
        double doubt = settle_product(job, i, &found.sum[VISITS]);
        double margin = task->sign[i] * task->product[i];
        double dual = fabs(task->dual[i] + task->dual_shift[i]), entropy = logistic_entropy(dual);
        logistic_point point = logistic_at(margin);
        double loss = logistic_loss(point);
        losses = compensated_add(losses, (compensated){loss, 0});
        /* The loss's slope changes by at most this within `doubt` of the margin, since its
         * curvature is below both 1/4 and exp(-|margin|). */
        double drift =
            doubt * (doubt < 0.5 ? 2 * point.odds : fmin(0.25, exp(doubt - fabs(margin))));
        /* The doubt counts twice: in the row's gap, and in the objective that is reported. */
        found.sum[ROW_GAPS] += fabs(loss + dual * margin - entropy) +
                               doubt * (fabs(point.dual - dual) + point.dual + 2 * drift);
        found.sum[MAGNITUDE] += loss + dual * (fabs(margin) + doubt + 1) + entropy;
    }
    found.sum[LOSS] = losses.sum;
    return found;
}

enum { WEIGHT_SQUARES, RESIDUAL_SQUARES };

static tally judge_features(void *context, span part) {
    const judgement *job = context;
    const double *weights = job->task->weights, *total = job->sweep->total, c = job->task->c;
    tally found = {0};
    /* Short runs keep the objective good to its last digits however many features there are. */
    for (int64_t first = part.begin; first < part.end; first += 1024) {
        double squares = 0, residuals = 0;
        int64_t end = min_of(first + 1024, part.end);
#pragma omp simd reduction(+ : squares, residuals)
        for (int64_t j = first; j < end; j++) {
            double residual = weights[j] - c * total[j];
            squares += weights[j] * weights[j];
            residuals += residual * residual;
        }
        found.sum[WEIGHT_SQUARES] += squares;
        found.sum[RESIDUAL_SQUARES] += residuals;
    }
    return found;
}

passel_status certify(sweeper *sweep, certificate *proof, passel_error *error) {
    problem *task = sweep->task;
    judgement job = {.sweep = sweep, .task = task};
    problem_measure_norms(task);
    tally duals = balance_duals(&job);
    double leftover = leftover_share(task, &duals);
    /* Near the optimum a row's loss is at least its dual. */
    double least_objective = task->c * (duals.sum[POSITIVE_DUALS] + duals.sum[NEGATIVE_DUALS]);
    bool compensate = certificate_needs_compensation(task, duals.sum[DUAL_MASS], least_objective);
    if (compensate && sweep_allow_compensated(sweep, error))
        return error->status;
    sweep_run(sweep, (sweep_job){.vector = task->weights,
                                 .product = task->product,
                                 .weight = task->dual,
                                 .weight_shift = task->dual_shift,
                                 .compensated = compensate});
    tally features = for_features(task, judge_features, &job);
    job.weight_norm = sqrt(features.sum[WEIGHT_SQUARES]);
    tally rows = for_rows(task, judge_rows, &job);
    task->visits += rows.sum[VISITS];

    double residual =
        sqrt(features.sum[RESIDUAL_SQUARES]) + 2 * DBL_EPSILON * job.weight_norm +
        task->c * duals.sum[DUAL_MASS] * (sweep_rounding(task, compensate) + leftover);
    double row_gaps = rows.sum[ROW_GAPS] + (32 * DBL_EPSILON + leftover) * rows.sum[MAGNITUDE];
    /* The bounds above are themselves rounded sums of non-negative terms. */
    double safety = 1 + 1e-6 + 4 * rounding_of(task->rows->count + task->rows->column_count);
    proof->objective = task->c * rows.sum[LOSS] + features.sum[WEIGHT_SQUARES] / 2;
    double excess =
        task->c * row_gaps + residual * residual / 2 + rounding_of(64) * proof->objective;
    proof->excess = fmin(safety * excess, proof->objective);
    return PASSEL_OK;
}
