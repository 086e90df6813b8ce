#ifndef PASSEL_IO_MODEL_H
#define PASSEL_IO_MODEL_H

#include "base/losses.h"
#include "io/features.h"
#include "passel.h"

/* How a model file starts. */
#define MODEL_MAGIC "\x89PASSEL\x1a"

struct passel_model {
    int64_t class_count; /* 0 for regression */
    double *labels;      /* ascending */
    /* Regression has one vector, and so have two classes, for the larger label. More have one each.
     */
    int64_t vector_count;
    feature_table *features;
    double *weights; /* see model_vector */
    loss_kind loss;
    double c, l1_ratio;
    bool has_intercept;
    double objective, gap;
    arena memory;
};

/* A model of zeros that shares `features`, or NULL without memory. */
passel_model *model_create(feature_table *features, int64_t class_count);

/* One weight per feature, then the intercept. */
static inline double *model_vector(const passel_model *model, int64_t vector) {
    return model->weights + vector * (model->features->count + 1);
}

/* The class that a vector speaks for. */
static inline int64_t model_class_of(const passel_model *model, int64_t vector) {
    return vector + model->class_count - model->vector_count;
}

#endif
