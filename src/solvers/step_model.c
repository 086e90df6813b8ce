#include "solvers/step_model.h"

/* From the sums of squares, and the counts in `mean`. */
static tally set_scales(void *context, span part) {
    const step_model *model = context;
    for (int64_t k = part.begin; k < part.end; k++)
        model->scale[k] = model->mean[k] > 0 ? sqrt(model->scale[k] / model->mean[k]) : 1;
    return (tally){0};
}

static tally copy_row_weights(void *context, span part) {
    const problem *task = context;
    for (int64_t i = part.begin; i < part.end; i++)
        task->dual_shift[i] = row_weight(&task->smooth, i);
    return (tally){0};
}

void step_model_take_members(step_model *model) {
    working_set *set = model->set;
    model->weights = working_set_vector(set);
    model->pull = working_set_vector(set);
    model->zeros = working_set_vector(set);
    model->mean = working_set_vector(set);
    model->scale = working_set_vector(set);
    model->damping = working_set_vector(set);
    if (set->member_memory.failed)
        return;
    working_set_gather(set, model->task->weights, model->weights);
    const double *weight = model->task->dual_shift;
    if (model->task->rows->value && model->caution > 0) {
        for_rows(model->task, copy_row_weights, model->task);
        working_set_sweep(set, (sweep_job){.weight = weight, .squares = true}, model->scale);
        working_set_sweep(set, (sweep_job){.weight = weight, .pattern = true}, model->mean);
    }
    for_members(set, set_scales, model);
}

static tally centre_members(void *context, span part) {
    const step_model *model = context;
    double c = model->task->c, ratio = model->task->l1_ratio;
    for (int64_t k = part.begin; k < part.end; k++) {
        double pull = c * (model->pull[k] - model->mean[k] * model->intercept_step);
        double weight = model->weights[k];
        double held = weight != 0 ? copysign(ratio, weight) : clamped(pull, -ratio, ratio);
        double violation = fabs(pull - held - (1 - ratio) * weight);
        model->pull[k] = pull;
        model->mean[k] *= c / model->mass;
        model->damping[k] = model->caution * model->scale[k] * (violation + 1e-3 * ratio);
    }
    return (tally){0};
}

void step_model_update(step_model *model, bool damps_intercept) {
    const problem *task = model->task;
    int64_t count = model->set->count;
    working_set_sweep(model->set,
                      (sweep_job){.weight = task->dual, .compensated = model->compensated},
                      model->pull);
    working_set_sweep(model->set, (sweep_job){.weight = model->row_curvature}, model->mean);
    double imbalance = task->intercept ? model->pull[count] : 0;
    double damping = damps_intercept ? model->caution * fabs(imbalance) : 0;
    model->mass = task->c * (model->mean[count] + damping) + 1e-200;
    model->intercept_step = task->c * imbalance / model->mass;
    for_members(model->set, centre_members, model);
}

typedef struct {
    const double *first, *second;
} factors;

static tally multiply(void *context, span part) {
    const factors *job = context;
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t k = part.begin; k < part.end; k++)
        sum += job->first[k] * job->second[k];
    return (tally){{sum}};
}

void step_model_answer(const step_model *model, double *step) {
    step[model->set->count] =
        model->task->intercept
            ? -for_members(model->set, multiply, &(factors){model->mean, step}).sum[0]
            : 0;
}

void step_model_multiply(const step_model *model, double *step) {
    step_model_answer(model, step);
    step[model->set->count] += model->intercept_step;
    working_set_sweep(model->set, (sweep_job){.vector = step, .product = model->task->dual_shift},
                      NULL);
}
