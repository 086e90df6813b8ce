#include "api/predict_row.h"

#include <math.h>

int32_t predict_margins(const passel_model *model, const batch_entry *entries, int64_t count,
                        double *margins) {
    for (int64_t vector = 0; vector < model->vector_count; vector++) {
        const double *weights = model_vector(model, vector);
        double dot = 0;
        for (int64_t i = 0; i < count; i++)
            dot += weights[entries[i].index] * entries[i].value;
        margins[model_class_of(model, vector)] = dot + weights[model->features->count];
    }
    if (model->class_count == 2)
        margins[0] = -margins[1];
    int32_t best = 0;
    for (int32_t k = 1; k < model->class_count; k++)
        if (margins[k] > margins[best])
            best = k;
    return best;
}

double predict_probabilities(const double *margins, int64_t count, int32_t best,
                             double *probabilities) {
    /* Works on sigmoid / e^shift, whose largest is at least 1/2 however low the margins are. */
    double shift = fmin(margins[best], 0), base = exp(shift), total = 0;
    for (int64_t k = 0; k < count; k++) {
        probabilities[k] = 1 / (base + exp(shift - margins[k]));
        total += probabilities[k];
    }
    for (int64_t k = 0; k < count; k++)
        probabilities[k] /= total;
    return shift + log(total);
}

double predict_loss(double margin, double log_scale) {
    return fmax(fmax(-margin, 0) + log1p(exp(-fabs(margin))) + log_scale, 0);
}
