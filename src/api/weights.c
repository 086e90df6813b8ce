/* Between a model, which lists its features, and weights by column. */
#include "base/error.h"
#include "base/numbers.h"
#include "io/model.h"

#include <math.h>
#include <string.h>

static void spread(const feature_table *features, const double *from, int64_t first_index,
                   double *to, int64_t columns) {
    const passel_indices range = features_range(features);
    if (range.largest - range.least != features->count - 1 || features->count == 0) {
        memset(to, 0, columns * sizeof *to);
        for (int64_t j = 0; j < features->count; j++)
            to[features->index[j] - first_index] = from[j];
        return;
    }
    const int64_t before = range.least - first_index, after = columns - before - features->count;
    memset(to, 0, before * sizeof *to);
    memcpy(to + before, from, features->count * sizeof *to);
    memset(to + columns - after, 0, after * sizeof *to);
}

passel_status passel_model_to_weights(const passel_model *model, int64_t first_index,
                                      const passel_weights *target, passel_error *error) {
    if (target->vectors != model->vector_count)
        return FAIL(error, PASSEL_BAD_USAGE, "the model has %lld vectors, not %lld",
                    (long long)model->vector_count, (long long)target->vectors);
    if (features_check_columns(model->features, "the model", first_index, target->columns, error))
        return error->status;
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        const double *own = model_vector(model, vector);
        spread(model->features, own, first_index, target->weights + vector * target->columns,
               target->columns);
        target->intercepts[vector] = own[model->features->count];
    }
    return PASSEL_OK;
}

static bool all_finite(const double *numbers, int64_t count) {
    bool finite = true;
    for (int64_t k = 0; k < count; k++)
        finite &= isfinite(numbers[k]) != 0;
    return finite;
}

static const char *find_fault(const passel_weights *weights, int64_t first_index,
                              const passel_model_view *about) {
    const int64_t classes = about->class_count;
    const loss_kind loss = loss_named(about->loss);
    if (loss == LOSS_COUNT)
        return "a known loss";
    if (loss == LOSS_SQUARED ? classes != 0 : classes < 2 || classes > INT32_MAX)
        return "two or more classes, or for regression none";
    if (weights->vectors != (classes > 2 ? classes : 1))
        return "one vector, or beyond two classes one for each";
    if (weights->columns < 0 || weights->columns > PASSEL_MAX_COLUMNS || first_index < 0 ||
        first_index > INT64_MAX - weights->columns)
        return "fewer than 2^31 - 1 columns, and indices from 0 to 2^63 - 1";
    for (int64_t k = 1; k < classes; k++)
        if (about->labels[k - 1] >= about->labels[k])
            return "ascending labels";
    bool finite = all_finite(about->labels, classes) &&
                  all_finite(about->class_weights, about->class_weights ? classes : 0) &&
                  all_finite(weights->weights, weights->vectors * weights->columns) &&
                  all_finite(weights->intercepts, weights->vectors);
    return finite ? NULL : "finite labels and weights";
}

/* The last column stays in any case, so that the model remembers how many there were. */
static bool is_kept(const passel_weights *weights, int64_t column) {
    for (int64_t vector = 0; vector < weights->vectors; vector++)
        if (weights->weights[vector * weights->columns + column] != 0)
            return true;
    return column == weights->columns - 1;
}

static feature_table *list_features(const passel_weights *weights, int64_t first_index) {
    int64_t count = 0;
    for (int64_t column = 0; column < weights->columns; column++)
        count += is_kept(weights, column);
    feature_table *features = features_create(count);
    for (int64_t column = 0, kept = 0; features && kept < count; column++)
        if (is_kept(weights, column))
            features->index[kept++] = column + first_index;
    return features;
}

static void gather(const passel_weights *weights, int64_t first_index, passel_model *model) {
    const feature_table *features = model->features;
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        const double *from = weights->weights + vector * weights->columns;
        double *to = model_vector(model, vector);
        for (int64_t j = 0; j < features->count; j++)
            to[j] = from[features->index[j] - first_index];
        to[features->count] = weights->intercepts[vector];
        model->has_intercept |= weights->intercepts[vector] != 0;
    }
}

static void describe(const passel_model_view *about, passel_model *model) {
    model_training *training = &model->training;
    for (int64_t k = 0; k < model->class_count; k++) {
        model->labels[k] = about->labels[k];
        training->class_weights[k] = about->class_weights ? about->class_weights[k] : 1;
    }
    model->loss = loss_named(about->loss);
    model->c = about->c;
    model->l1_ratio = about->l1_ratio;
    model->has_intercept = about->intercept;
    model->objective = about->objective;
    model->gap = about->gap;
    training->has_class_weights = about->class_weights && model->class_count > 0;
    training->balanced = about->balanced;
    training->had_row_weights = about->had_row_weights;
    training->tolerance = about->tolerance > 0 ? about->tolerance : 0;
    training->rows = max_of(0, about->data_rows);
    training->features = max_of(0, about->data_features);
}

passel_status passel_model_from_weights(const passel_weights *weights, int64_t first_index,
                                        const passel_model_view *about, passel_model **model,
                                        passel_error *error) {
    *model = NULL;
    const char *fault = find_fault(weights, first_index, about);
    if (fault)
        return FAIL(error, PASSEL_BAD_DATA, "a model needs %s", fault);
    feature_table *features = list_features(weights, first_index);
    *model = features ? model_create(features, about->class_count) : NULL;
    features_release(features);
    if (!*model)
        return FAIL_NO_MEMORY(error);
    describe(about, *model);
    gather(weights, first_index, *model);
    return PASSEL_OK;
}
