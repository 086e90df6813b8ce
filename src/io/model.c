#include "io/model.h"

#include "base/numbers.h"

#include <stdlib.h>

passel_model *model_create(feature_table *features, int64_t class_count) {
    passel_model *model = calloc(1, sizeof *model);
    if (!model)
        return NULL;
    model->class_count = class_count;
    model->vector_count = class_count <= 2 ? 1 : class_count;
    model->features = features_share(features);
    model->labels = ARENA_ARRAY(&model->memory, double, class_count);
    model->tie_order = ARENA_ARRAY(&model->memory, int32_t, class_count);
    model->training.class_weights = ARENA_ARRAY(&model->memory, double, class_count);
    model->weights = arena_take(&model->memory, model->vector_count,
                                (size_t)(features->count + 1) * sizeof(double));
    if (model->memory.failed) {
        passel_model_free(model);
        return NULL;
    }
    for (int32_t k = 0; k < class_count; k++) {
        model->tie_order[k] = k;
        model->training.class_weights[k] = 1;
    }
    return model;
}

void model_record_options(passel_model *model, const passel_options *options, int64_t rows) {
    model->loss = loss_named(options->loss);
    model->c = options->c;
    model->l1_ratio = options->l1_ratio;
    model->has_intercept = options->intercept;
    model_training *training = &model->training;
    training->tolerance = options->tolerance;
    training->rows = rows;
    training->features = model->features->count;
    training->balanced = options->balanced;
    training->had_row_weights = options->row_weights != NULL;
    training->has_class_weights = model->class_count > 0 && options->class_weight_count > 0;
    for (int64_t i = 0; training->has_class_weights && i < options->class_weight_count; i++) {
        passel_class_weight given = options->class_weights[i];
        int64_t k = place_of(given.label, model->labels, model->class_count);
        if (k >= 0)
            training->class_weights[k] = given.weight;
    }
}

/* All but the features and their weights. */
static void copy_description(const passel_model *from, passel_model *to) {
    const passel_model own = *to;
    *to = *from;
    to->features = own.features;
    to->weights = own.weights;
    to->memory = own.memory;
    to->labels = memcpy(own.labels, from->labels, from->class_count * sizeof(double));
    to->tie_order = memcpy(own.tie_order, from->tie_order, from->class_count * sizeof(int32_t));
    to->training.class_weights = memcpy(own.training.class_weights, from->training.class_weights,
                                        from->class_count * sizeof(double));
}

static void copy_column(const passel_model *from, int64_t old, passel_model *to, int64_t column) {
    for (int64_t vector = 0; vector < from->vector_count; vector++)
        model_vector(to, vector)[column] = model_vector(from, vector)[old];
}

passel_model *model_project(const passel_model *model, feature_table *features, bool *known) {
    passel_model *copy = model_create(features, model->class_count);
    if (!copy)
        return NULL;
    copy_description(model, copy);
    const feature_table *own = model->features;
    for (int64_t column = 0, old = 0; column < features->count; column++) {
        while (old < own->count && own->index[old] < features->index[column])
            old++;
        bool found = old < own->count && own->index[old] == features->index[column];
        if (found)
            copy_column(model, old, copy, column);
        if (known)
            known[column] = found;
    }
    copy_column(model, own->count, copy, features->count);
    return copy;
}

bool model_has_weight(const passel_model *model, int64_t column) {
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        if (model_vector(model, vector)[column] != 0)
            return true;
    return false;
}

passel_model *model_trim(const passel_model *model) {
    int64_t count = 0;
    for (int64_t column = 0; column < model->features->count; column++)
        count += model_has_weight(model, column);
    feature_table *features = features_create(count);
    if (!features)
        return NULL;
    for (int64_t column = 0, kept = 0; kept < count; column++)
        if (model_has_weight(model, column))
            features->index[kept++] = model->features->index[column];
    passel_model *trimmed = model_project(model, features, NULL);
    features_release(features);
    return trimmed;
}

passel_model_view passel_model_describe(const passel_model *model) {
    const model_training *training = &model->training;
    return (passel_model_view){
        .class_count = model->class_count,
        .labels = model->labels,
        .feature_count = model->features->count,
        .indices = model->features->index,
        .vector_count = model->vector_count,
        .weights = model->weights,
        .loss = LOSSES[model->loss].name,
        .c = model->c,
        .l1_ratio = model->l1_ratio,
        .intercept = model->has_intercept,
        .class_weights = training->has_class_weights ? training->class_weights : NULL,
        .balanced = training->balanced,
        .had_row_weights = training->had_row_weights,
        .tolerance = training->tolerance > 0 ? training->tolerance : NAN,
        .objective = model->objective,
        .gap = model->gap,
        .data_rows = training->rows,
        .data_features = training->features ? training->features : model->features->count,
        .liblinear_solver = training->liblinear_solver};
}

void passel_model_free(passel_model *model) {
    if (!model)
        return;
    features_release(model->features);
    arena_release(&model->memory);
    free(model);
}
