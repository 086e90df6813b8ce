#include "api/predict_row.h"

#include "base/error.h"
#include "base/numbers.h"

passel_status predict_check_probabilities(const passel_model *model, passel_error *error) {
    const char *solver = model->training.liblinear_solver;
    if (model->loss == LOSS_LOGISTIC)
        return PASSEL_OK;
    return FAIL(error, PASSEL_BAD_USAGE,
                "only the logistic loss gives probabilities, and this model's %s is %s",
                solver ? "solver" : "loss", solver ? solver : LOSSES[model->loss].name);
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

static void add_probabilities(prediction *said, int64_t count) {
    said->log_scale = predict_probabilities(said->margins, count, said->best, said->probabilities);
    said->has_probabilities = true;
}

prediction predict_from_dots(const passel_model *model, double *room, bool probabilities) {
    const int64_t classes = model->class_count;
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        room[vector] += model_vector(model, vector)[model->features->count];
    if (classes == 0)
        return (prediction){.label = room[0]};
    if (classes == 2) {
        room[1] = room[0];
        room[0] = -room[1];
    }
    int32_t best = model->tie_order[0];
    for (int64_t k = 1; k < classes; k++)
        best = room[model->tie_order[k]] > room[best] ? model->tie_order[k] : best;
    prediction said = {model->labels[best], best, room, room + classes};
    if (probabilities)
        add_probabilities(&said, classes);
    return said;
}

/* Finite also where the probability underflows. */
static double log_loss(double margin, double log_scale) {
    return fmax(fmax(-margin, 0) + log1p(exp(-fabs(margin))) + log_scale, 0);
}

verdict predict_judge(const passel_model *model, prediction *said, double label, double *ranks) {
    const int64_t classes = model->class_count;
    if (classes == 0)
        return (verdict){.label = label, .loss = (label - said->label) * (label - said->label)};
    /* Two opposite sigmoids already sum to 1, and their margin ranks rows without rounding. */
    const bool logistic = model->loss == LOSS_LOGISTIC, scaled = logistic && classes > 2;
    if (scaled && !said->has_probabilities)
        add_probabilities(said, classes);
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        ranks[vector] =
            (scaled ? said->probabilities : said->margins)[model_class_of(model, vector)];
    verdict found = {(int32_t)place_of(label, model->labels, classes), said->best, label};
    if (logistic && found.actual != UNKNOWN_CLASS)
        found.loss = log_loss(said->margins[found.actual], scaled ? said->log_scale : 0);
    return found;
}
