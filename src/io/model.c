#include "io/model.h"

#include <stdlib.h>

passel_model *model_create(feature_table *features, int64_t class_count) {
    passel_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->class_count = class_count;
    model->vector_count = class_count <= 2 ? 1 : class_count;
    model->features = features_share(features);
    model->labels = ARENA_ARRAY(&model->memory, double, class_count);
    model->weights = arena_take(&model->memory, model->vector_count,
                                (size_t)(features->count + 1) * sizeof(double));
    if (!model->memory.failed)
        return model;
    passel_model_free(model);
    return NULL;
}

void passel_model_free(passel_model *model) {
    if (!model)
        return;
    features_release(model->features);
    arena_release(&model->memory);
    free(model);
}
