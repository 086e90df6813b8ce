#ifndef PASSEL_IO_MODEL_H
#define PASSEL_IO_MODEL_H

#include "base/losses.h"
#include "io/features.h"
#include "passel.h"

/* How a model file starts. */
#define MODEL_MAGIC "\x89PASSEL\x1a"
#define LIBLINEAR_MAGIC "solver_type"

/* What a model remembers of its training beyond the objective; 0 where that is unknown. */
typedef struct {
    double tolerance;
    int64_t rows, features; /* of the data */
    double *class_weights;  /* for each class, as given: without the factors of `balanced` */
    bool has_class_weights, balanced, had_row_weights;
    const char *liblinear_solver; /* a static string, if LIBLINEAR trained it */
} model_training;

struct passel_model {
    int64_t class_count; /* 0 for regression */
    double *labels;      /* ascending */
    int32_t *tie_order;  /* of equal margins, the class listed first wins */
    /* Regression has one vector, and so have two classes, for the larger label. More have one each.
     */
    int64_t vector_count;
    feature_table *features;
    double *weights; /* see model_vector */
    loss_kind loss;
    double c, l1_ratio;
    bool has_intercept;
    double objective, gap;
    model_training training;
    arena memory;
};

/* A model of zeros that shares `features`, or NULL without memory. */
passel_model *model_create(feature_table *features, int64_t class_count);
/* Notes the objective and the tolerance, once the labels are in place. */
void model_record_options(passel_model *model, const passel_options *options, int64_t rows);
/* A copy on other features, or NULL without memory. Those that `model` lacks get weights of 0;
 * the others are marked in `known`, unless that is NULL. */
passel_model *model_project(const passel_model *model, feature_table *features, bool *known);
/* A copy without the features whose weights are all 0, or NULL without memory. */
passel_model *model_trim(const passel_model *model);
bool model_has_weight(const passel_model *model, int64_t column);

/* With the intercepts. */
static inline int64_t model_weight_count(const passel_model *model) {
    return model->vector_count * (model->features->count + 1);
}

/* One weight per feature, then the intercept. */
static inline double *model_vector(const passel_model *model, int64_t vector) {
    return model->weights + vector * (model->features->count + 1);
}

/* The class that a vector speaks for. */
static inline int64_t model_class_of(const passel_model *model, int64_t vector) {
    return vector + model->class_count - model->vector_count;
}

#endif
