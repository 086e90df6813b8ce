#include "engine/initial.h"

#include "base/search.h"

typedef struct {
    const feature_table *from, *to;
    const double *source;
    double sign, *weights;
} transfer;

static tally match_features(void *context, span part) {
    const transfer *job = context;
    const feature_table *from = job->from;
    if (from == job->to) {
        for (int64_t j = part.begin; j < part.end; j++)
            job->weights[j] = job->sign * job->source[j];
        return (tally){0};
    }
    int64_t at = span_size(part) > 0
                     ? indices_below(from->index, from->count, job->to->index[part.begin])
                     : 0;
    for (int64_t j = part.begin; j < part.end; j++) {
        while (at < from->count && from->index[at] < job->to->index[j])
            at++;
        if (at < from->count && from->index[at] == job->to->index[j])
            job->weights[j] = job->sign * job->source[at];
    }
    return (tally){0};
}

/* Two models of one vector match whatever their labels are called. Otherwise labels decide, and the
 * smaller of two classes has the other's vector, negated. */
static const double *find_source(const passel_model *initial, const passel_model *model,
                                 int64_t vector, double *sign) {
    *sign = 1;
    if (initial->vector_count == 1 && model->vector_count == 1)
        return model_vector(initial, 0);
    if (model->class_count == 0)
        return NULL;
    int64_t place = place_of(model->labels[model_class_of(model, vector)], initial->labels,
                             initial->class_count);
    *sign = initial->class_count == 2 && place == 0 ? -1 : 1;
    return place < 0 ? NULL : model_vector(initial, initial->class_count == 2 ? 0 : place);
}

bool initial_fill(const problem *task, const passel_model *initial, const passel_model *model,
                  int64_t vector) {
    transfer job = {initial->features, model->features, .weights = task->weights};
    job.source = find_source(initial, model, vector, &job.sign);
    if (!job.source)
        return false;
    for_features(task, match_features, &job);
    if (task->intercept) {
        int64_t features = job.to->count;
        task->weights[features] = job.sign * job.source[job.from->count];
        task->weights[features] =
            origins_centred_intercept(&task->origins, task->weights, features);
    }
    return true;
}
