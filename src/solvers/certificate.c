/* For duals a in the loss's box, with row weights s and signs y, u = C sum(s a y x), and
 * sum(s a y) = 0 if there is an intercept,
 *     primal - dual = C sum(s (loss(z) + a z - entropy(a))) + sum(g(w) + g*(u) - w u),
 * where z is a row's margin and g the penalty of one weight. Every term is at least 0, so the sums
 * do not cancel. docs/accuracy.md lists the allowances. */
#include "solvers/certificate.h"

#include "solvers/compensated.h"
#include "solvers/remainder_loops.h"

#include <float.h>

/* Bounds the error of a sum of `terms` products, over the sum of their magnitudes. */
static double rounding_of(int64_t terms) {
    return (double)(terms + 4) * DBL_EPSILON;
}

static double sweep_rounding(const problem *task, bool compensate) {
    int64_t terms = task->rows->remainders.start ? 2 * task->all_rows : task->all_rows;
    double plain =
        rounding_of(terms + (int64_t)task->workers->worker_count * ranks_count(task->ranks));
    return compensate ? 2 * DBL_EPSILON * plain : plain;
}

bool certificate_needs_compensation(const problem *task, double dual_mass, double objective) {
    double error = task->c * dual_mass * sweep_rounding(task, false);
    if (task->l1_ratio == 1)
        return error > 0.1 * task->tolerance;
    return error * error > 1e-3 * task->tolerance * objective * (1 - task->l1_ratio);
}

enum { IMBALANCE, IMBALANCE_ERROR, POSITIVE_DUALS, NEGATIVE_DUALS, DUAL_MASS };

/* Shrinks the heavier class, and keeps dual + dual_shift inside the box exactly. */
static tally confine_duals(void *context, span part) {
    const judgement *job = context;
    const problem *task = job->task;
    const loss_shape *shape = &task->losses.shape;
    compensated imbalance = {0};
    double totals[2] = {0}, mass = 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        double weight = row_weight(&task->losses, i), sign = task->sign[i];
        double dual = sign * task->dual[i], shift = weight > 0 ? sign * task->dual_shift[i] : -dual;
        shift -= (job->heavy_sign * sign * (dual + shift) > 0 ? job->shrink : 0) * (dual + shift);
        double top = weight > 0 ? weight * shape->most_dual : 0;
        shift = clamped(shift, shape->least_dual - dual, dual < top / 2 ? top / 2 : top - dual);
        task->dual_shift[i] = sign * shift;
        imbalance = compensated_add(imbalance, exact_sum(sign * dual, sign * shift));
        totals[sign * (dual + shift) < 0] += fabs(dual + shift);
        mass += fabs(dual + shift) * sqrt(task->squared_norm[i]);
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
    return imbalance > 0 ? fmin(1, 2 * imbalance / fmax(positive, negative)) : 0;
}

/* Sets a row's margin and bounds its rounding. Cauchy-Schwarz is free, but too coarse where a huge
 * value meets a tiny weight, and there the terms may also cancel, with each other or with a label:
 * that product is taken again with care. */
static double settle_product(const judgement *job, int64_t i, double *margin, double *visits) {
    const problem *task = job->task;
    sparse_row row = row_at(task->rows, i);
    double intercept = task->weights[task->rows->column_count], magnitude = fabs(intercept);
    double doubt =
        rounding_of(row.length) * (sqrt(task->squared_norm[i]) * job->weight_norm + magnitude);
    *margin = row_margin(&task->losses, i, task->product[i]);
    if (doubt < 1e-2 * fmin(task->tolerance, 1e-5) * job->margin_scale)
        return doubt;
    compensated product = {intercept, 0};
    for (int64_t k = 0; k < row.length; k++) {
        compensated term = exact_product(row_value(&row, k), task->weights[row.column[k]]);
        product = compensated_add(product, term);
        magnitude += fabs(term.sum);
    }
    remainder_row rest = remainders_at(task->rows, i);
    for (int64_t k = 0; k < rest.length; k++)
        product =
            compensated_add(product, exact_product(rest.value[k], task->weights[rest.column[k]]));
    *visits += (double)row.length;
    task->product[i] = product.sum;
    double rounded = row_margin(&task->losses, i, product.sum);
    *margin = rounded + task->sign[i] * product.error;
    return DBL_EPSILON * (fabs(rounded) + fabs(*margin) + 8 * rounding_of(row.length) * magnitude);
}

/* Bounds how far the loss's slope changes within `doubt` of the margin. The logistic's curvature is
 * below both 1/4 and exp(-|margin|). */
static double slope_drift(const loss_shape *shape, loss_point point, double margin, double doubt) {
    if (shape->kind == LOSS_LOGISTIC)
        return doubt * (doubt < 0.5 ? 2 * point.odds : fmin(0.25, exp(doubt - fabs(margin))));
    if (shape->least_dual == 0 && margin > doubt)
        return 0;
    return shape->softness > 0 ? doubt / shape->softness : margin >= -doubt;
}

/* A logistic row's gap is the divergence of its dual from the one that suits its margin. The second
 * derivative of that, 1 / (a (1 - a)), is convex, so it lies below its chord. Where the two duals
 * are close that gives a tight bound without logarithms. */
static double bound_row_gap(const loss_shape *shape, loss_point point, double loss, double margin,
                            double dual) {
    double distance = fabs(dual - point.dual);
    if (shape->kind == LOSS_LOGISTIC && distance < 0.07 * point.curvature && dual < 1)
        return distance * (distance / (3 * point.curvature) + distance / (6 * dual * (1 - dual)));
    return fabs(loss + dual * margin - loss_entropy(shape, dual));
}

enum { LOSS, ROW_GAPS, MAGNITUDE, VISITS };

static tally judge_rows(void *context, span part) {
    const judgement *job = context;
    const problem *task = job->task;
    const loss_shape *shape = &task->losses.shape;
    compensated losses = {0};
    tally found = {0};
    for (int64_t i = part.begin; i < part.end; i++) {
        double weight = row_weight(&task->losses, i);
        if (weight == 0)
            continue;
        double margin = 0, doubt = settle_product(job, i, &margin, &found.sum[VISITS]);
        double dual =
            job->scale * row_plain_dual(&task->losses, i, task->dual[i] + task->dual_shift[i]);
        loss_point point = loss_at(shape, margin);
        double loss = loss_value(point), gap = bound_row_gap(shape, point, loss, margin, dual);
        double entropy = fabs(loss + dual * margin) + gap; /* at least its size */
        losses = compensated_add(losses, (compensated){weight * loss, 0});
        /* The doubt counts twice: in the row's gap, and in the objective that is reported. */
        double slopes = fabs(point.dual - dual) + fabs(point.dual) +
                        2 * slope_drift(shape, point, margin, doubt);
        found.sum[ROW_GAPS] += weight * (gap + doubt * slopes);
        double leverage = fabs(margin) + doubt + job->margin_scale;
        found.sum[MAGNITUDE] += weight * (loss + fabs(dual) * leverage + 2 * entropy);
    }
    found.sum[LOSS] = losses.sum;
    return found;
}

enum {
    WEIGHT_SQUARES,
    RESIDUAL_SQUARES,
    WEIGHT_SIZES,
    SLACK,
    BARE_SLACK,
    SUM_SQUARES,
    GREATEST_SUM
};

static void judge_smooth_run(const judgement *job, span run, tally *found) {
    const double *weights = job->task->weights, *total = job->sweep->total, c = job->task->c;
    double squares = 0, residuals = 0;
#pragma omp simd reduction(+ : squares, residuals)
    for (int64_t j = run.begin; j < run.end; j++) {
        double residual = weights[j] - c * total[j];
        squares += weights[j] * weights[j];
        residuals += residual * residual;
    }
    found->sum[WEIGHT_SQUARES] += squares;
    found->sum[RESIDUAL_SQUARES] += residuals;
}

/* With t the part of u that the L1 penalty r|w| can answer, a feature's gap is
 * r|w| - t w + ((1 - r) w - (u - t))^2 / (2 (1 - r)). The bare slack is r|w| - u w. */
static void judge_sparse_run(const judgement *job, span run, tally *found) {
    const double *weights = job->task->weights, *total = job->sweep->total, c = job->task->c;
    double ratio = job->task->l1_ratio;
    tally own = {0};
    for (int64_t j = run.begin; j < run.end; j++) {
        double weight = weights[j], sum = c * total[j], answered = clamped(sum, -ratio, ratio);
        double residual = (1 - ratio) * weight - (sum - answered);
        own.sum[WEIGHT_SQUARES] += weight * weight;
        own.sum[RESIDUAL_SQUARES] += residual * residual;
        own.sum[WEIGHT_SIZES] += fabs(weight);
        own.sum[SLACK] += ratio * fabs(weight) - answered * weight;
        own.sum[BARE_SLACK] += ratio * fabs(weight) - sum * weight;
        own.sum[SUM_SQUARES] += sum * sum;
        found->sum[GREATEST_SUM] = clamped(fabs(sum), found->sum[GREATEST_SUM], INFINITY);
    }
    tally_add(found, &own);
}

static tally judge_features(void *context, span part) {
    const judgement *job = context;
    tally found = {0};
    /* Short runs keep the objective good to its last digits however many features there are. */
    for (int64_t first = part.begin; first < part.end; first += 1024)
        (job->task->l1_ratio > 0 ? judge_sparse_run : judge_smooth_run)(
            job, (span){first, min_of(first + 1024, part.end)}, &found);
    return found;
}

/* The features' gap once the duals are scaled so that no sum is beyond the L1 penalty's reach. */
static double scaled_gap(const problem *task, const tally *found, double greatest, double error,
                         double *scale) {
    double ratio = task->l1_ratio, sizes = found->sum[WEIGHT_SIZES];
    int64_t features = task->rows->column_count;
    int64_t terms = min_of(features, 1024) + features / 1024 + task->workers->worker_count;
    error += 4 * DBL_EPSILON * (greatest + ratio);
    *scale = fmin(1, ratio / (greatest + error));
    /* Pulls that overshoot make the slack negative, and win back part of what the scaling costs. */
    double slack = found->sum[BARE_SLACK] + rounding_of(terms) * (greatest + ratio) * sizes;
    double gap = (1 - *scale) * ratio * sizes + *scale * (slack + error * sizes);
    /* Not fmax, which would turn a NaN from the duals into a gap of 0. */
    return (gap < 0 ? 0 : gap) + (1 - ratio) * found->sum[WEIGHT_SQUARES] / 2;
}

/* The root of the gap moves by at most the error of u over the root of 2 (1 - r). */
static double unscaled_gap(const problem *task, const tally *found, double error) {
    double ratio = task->l1_ratio;
    if (ratio == 1)
        return INFINITY;
    double slack = fabs(found->sum[SLACK]) + rounding_of(2048) * ratio * found->sum[WEIGHT_SIZES];
    error += 2 * DBL_EPSILON * (sqrt(found->sum[WEIGHT_SQUARES]) + sqrt(found->sum[SUM_SQUARES]));
    double root = sqrt(found->sum[RESIDUAL_SQUARES] + 2 * (1 - ratio) * slack) + error;
    return root * root / (2 * (1 - ratio));
}

/* Returns the penalty and the features' part of the gap, given a bound on the error of u. */
static certificate judge_penalty(judgement *job, double error) {
    const problem *task = job->task;
    tally found = for_features(task, judge_features, job);
    double ratio = task->l1_ratio, sizes = found.sum[WEIGHT_SIZES];
    double greatest = ratio / 2; /* a sifted sum may be as large */
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        greatest = fmax(greatest, task->tallies[worker].sum[GREATEST_SUM]);
    job->weight_norm = sqrt(found.sum[WEIGHT_SQUARES]);
    double penalty = ratio * sizes + (1 - ratio) * found.sum[WEIGHT_SQUARES] / 2;
    double scale = 1, unscaled = unscaled_gap(task, &found, error);
    double scaled = ratio > 0 ? scaled_gap(task, &found, greatest, error, &scale) : INFINITY;
    /* Either is a proof. Scaling costs the rows too, so it has to be clearly the better. */
    if (ratio < 1 && !(scaled < unscaled / 2))
        return (certificate){penalty, unscaled};
    job->scale = scale;
    return (certificate){penalty, scaled};
}

judgement certificate_open(sweeper *sweep) {
    problem *task = sweep->task;
    judgement job = {.sweep = sweep, .task = task, .scale = 1};
    problem_unify_weights(task);
    if (origins_exist(&task->origins))
        origins_round_intercept(&task->origins, task->weights, task->rows->column_count);
    problem_measure_norms(task);
    tally duals = balance_duals(&job);
    job.leftover = leftover_share(task, &duals);
    job.dual_mass = duals.sum[DUAL_MASS];
    double dual_total = duals.sum[POSITIVE_DUALS] + duals.sum[NEGATIVE_DUALS];
    job.margin_scale = task->loss == LOSS_SQUARED ? dual_total / task->total_weight : 1;
    /* Near the optimum a row's loss is about its dual, in units of the margin. */
    job.compensate = certificate_needs_compensation(task, job.dual_mass,
                                                    task->c * dual_total * job.margin_scale);
    return job;
}

certificate certificate_close(judgement job) {
    problem *task = job.task;
    certificate penalty = judge_penalty(
        &job, task->c * job.dual_mass * (sweep_rounding(task, job.compensate) + job.leftover));
    tally rows = for_rows(task, judge_rows, &job);
    task->visits += rows.sum[VISITS];

    double row_gaps = rows.sum[ROW_GAPS] + (32 * DBL_EPSILON + job.leftover) * rows.sum[MAGNITUDE];
    /* The bounds above are themselves rounded sums of non-negative terms. */
    double safety = 1 + 1e-6 + 4 * rounding_of(task->all_rows + task->rows->column_count);
    double objective = task->c * rows.sum[LOSS] + penalty.objective;
    double excess = task->c * row_gaps + penalty.excess + rounding_of(64) * objective;
    return (certificate){objective, fmin(safety * excess, objective)};
}

passel_status certify(sweeper *sweep, certificate *proof, passel_error *error) {
    problem *task = sweep->task;
    judgement job = certificate_open(sweep);
    if (job.compensate && sweep_allow_compensated(sweep, error))
        return error->status;
    sweep_run(sweep, (sweep_job){.vector = task->weights,
                                 .product = task->product,
                                 .weight = task->dual,
                                 .weight_shift = task->dual_shift,
                                 .compensated = job.compensate,
                                 .sifted = true});
    *proof = certificate_close(job);
    return PASSEL_OK;
}
