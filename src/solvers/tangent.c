#include "solvers/tangent.h"

#include "solvers/smoothing.h"

#include <float.h>

static tally set_base_products(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++)
        task->product[i] = task->base_intercept;
    return (tally){0};
}

double tangent_start(problem *task, bool warm) {
    problem_measure_norms(task);
    if (!warm) {
        task->weights[task->rows->column_count] = task->base_intercept;
        for_rows(task, set_base_products, task);
    }
    smoothing_start(task);
    return problem_loss(task, &task->smooth) + problem_penalty(task);
}

typedef struct {
    const problem *task;
    double negligible;
    const float *least_curvature;
    double *row_curvature;
} taking;

enum { DUAL_MASS, DUALS, CURVED_ROWS };

static tally linearise_rows(void *context, span part) {
    const taking *job = context;
    const problem *task = job->task;
    double mass = 0, duals = 0, curved = 0, ratio = task->l1_ratio;
    for (int64_t i = part.begin; i < part.end; i++) {
        loss_point at = row_loss_at(&task->smooth, i, task->product[i]);
        double size = fabs(at.dual), norm = sqrt(task->squared_norm[i]);
        if (job->least_curvature)
            at.curvature = clamped(at.curvature, job->least_curvature[i], INFINITY);
        /* The L1 penalty holds a weight about as firmly as a curvature of the row's norm would. */
        bool flat = size < job->negligible &&
                    task->c * at.curvature * norm * norm < 0.02 * (1 - ratio + ratio * norm);
        task->dual[i] = at.dual;
        job->row_curvature[i] = flat ? 0 : at.curvature;
        mass += size * norm;
        duals += size;
        curved += job->row_curvature[i] > 0;
    }
    return (tally){{mass, duals, curved}};
}

tangent tangent_take(problem *task, double objective, const float *least_curvature,
                     double *row_curvature) {
    double negligible =
        task->loss == LOSS_LOGISTIC ? 0.02 * objective / task->c / (double)task->all_rows : 0;
    tally found =
        for_rows(task, linearise_rows, &(taking){task, negligible, least_curvature, row_curvature});
    return (tangent){found.sum[DUAL_MASS], found.sum[DUALS], found.sum[CURVED_ROWS]};
}

typedef struct {
    const problem *task;
    const double *row_curvature;
    bool forget;
    float *least_curvature;
} lesson;

static tally learn_secants(void *context, span part) {
    const lesson *job = context;
    const problem *task = job->task;
    double harmless = task->loss == LOSS_LOGISTIC ? 1 : 0;
    for (int64_t i = part.begin; i < part.end; i++) {
        if (job->forget)
            job->least_curvature[i] = 0;
        if (!(fabs(task->dual_shift[i]) > harmless))
            continue;
        /* Far beyond the bend the secant flattens again. */
        double reach = fabs(row_margin(&task->smooth, i, task->product[i])) + 2;
        double change = clamped(task->dual_shift[i], -reach, reach);
        double dual = row_loss_at(&task->smooth, i, task->product[i] + change).dual;
        double secant = (task->dual[i] - dual) / change;
        if (secant > 2 * job->row_curvature[i])
            job->least_curvature[i] = (float)fmin(secant, FLT_MAX);
    }
    return (tally){0};
}

void tangent_learn(const problem *task, const double *row_curvature, bool forget,
                   float *least_curvature) {
    if (task->loss != LOSS_SQUARED)
        for_rows(task, learn_secants, &(lesson){task, row_curvature, forget, least_curvature});
}

/* The row's gap; for the logistic loss to second order, which spares three
 * logarithms. */
static inline double rough_row_gap(const problem *task, int64_t i, double product, loss_point at,
                                   double held) {
    double miss = held - at.dual, dual = row_plain_dual(&task->smooth, i, held);
    if (task->loss != LOSS_LOGISTIC)
        return row_gap(&task->smooth, i, product, held);
    return miss * miss / (at.curvature + fabs(held) * (1 - dual) + 0.1 * fabs(miss) + 1e-300);
}

typedef struct {
    const problem *task;
    const double *row_curvature;
    double length;
    bool commits;
} following;

enum { LOSS, ROW_GAPS, CLIPPED, CLIPPED_WORK, MOVING };

static tally move_rows(void *context, span part) {
    const following *job = context;
    const problem *task = job->task;
    tally found = {0};
    loss_sum losses = {0};
    for (int64_t i = part.begin; i < part.end; i++) {
        double change = job->length * task->dual_shift[i], product = task->product[i] + change;
        double shift = -job->row_curvature[i] * task->dual_shift[i];
        if (job->commits) {
            task->product[i] = product;
            task->dual_shift[i] = shift;
        }
        if (row_weight(&task->smooth, i) == 0)
            continue;
        loss_point at = row_loss_at(&task->smooth, i, product);
        double wanted = task->dual[i] + shift;
        double dual = task->sign[i] * at.weight * row_plain_dual(&task->smooth, i, wanted);
        loss_add(&losses, at);
        found.sum[MOVING] += job->row_curvature[i] > 0 && fabs(change) > 0.1;
        found.sum[ROW_GAPS] += rough_row_gap(task, i, product, at, dual);
        found.sum[CLIPPED] += (wanted - dual) * (wanted - dual) * task->squared_norm[i];
        found.sum[CLIPPED_WORK] += fabs((wanted - dual) * product);
    }
    found.sum[LOSS] = loss_total(losses);
    return found;
}

static tangent_outcome follow(following job) {
    tally found = for_rows(job.task, move_rows, &job);
    double c = job.task->c;
    return (tangent_outcome){c * found.sum[LOSS], c * found.sum[ROW_GAPS],
                             c * c * found.sum[CLIPPED], c * found.sum[CLIPPED_WORK],
                             found.sum[MOVING] > 0 && job.task->loss != LOSS_SQUARED};
}

tangent_outcome tangent_follow(problem *task, const double *row_curvature, double length) {
    return follow((following){task, row_curvature, length, true});
}

tangent_outcome tangent_foresee(const problem *task, const double *row_curvature) {
    return follow((following){task, row_curvature, 1, false});
}
