#include "api/predict_scores.h"

#include "base/numbers.h"

#include <math.h>

/* Scores kept exactly: for all vectors together, and the bounds for one side of one vector. */
enum { SHARED_SCORES = 1 << 22, FEWEST_SCORES = 1 << 14, MOST_SCORES = 1 << 20 };

bool tally_start(tally *totals, const team *workers, const passel_model *model) {
    int64_t capacity = MOST_SCORES;
    while (capacity > FEWEST_SCORES && capacity * model->vector_count > SHARED_SCORES)
        capacity /= 2;
    *totals = (tally){.model = model, .ranking = {.workers = workers, .capacity = capacity}};
    totals->class_rows = ARENA_ARRAY(&totals->memory, int64_t, model->class_count);
    totals->curves = ARENA_ARRAY(&totals->memory, auc_curve, model->vector_count);
    return !totals->memory.failed;
}

void tally_add(tally *totals, verdict row, const double *ranks) {
    const passel_model *model = totals->model;
    totals->rows++;
    totals->correct += row.actual == row.predicted;
    totals->loss += row.loss;
    if (row.actual != UNKNOWN_CLASS)
        totals->class_rows[row.actual]++;
    for (int64_t vector = 0; vector < model->vector_count; vector++)
        auc_add(&totals->ranking, &totals->curves[vector], ranks[vector],
                row.actual == model_class_of(model, vector));
}

/* Over the classes that have rows both in and out of them. */
static double mean_area(tally *totals) {
    double sum = 0, count = 0;
    for (int64_t vector = 0; vector < totals->model->vector_count; vector++) {
        double area = auc_area(&totals->ranking, &totals->curves[vector]);
        if (!isnan(area)) {
            sum += area;
            count++;
        }
    }
    return count > 0 ? sum / count : NAN;
}

bool tally_finish(tally *totals, passel_scores *scores) {
    const passel_model *model = totals->model;
    scores->accuracy = scores->majority_rate = scores->log_loss = scores->auc = NAN;
    /* With two classes, a third label most likely means another coding, as in 0/1 against -1/+1.
     * Any score would mislead. With more, it is often a rare class that training never met. */
    if (!totals->rows || (scores->unknown_label_rows && model->class_count == 2))
        return true;
    int64_t majority = 0;
    for (int64_t k = 0; k < model->class_count; k++)
        majority = max_of(majority, totals->class_rows[k]);
    double rows = (double)totals->rows;
    scores->accuracy = (double)totals->correct / rows;
    scores->majority_rate = (double)majority / rows;
    if (!scores->unknown_label_rows)
        scores->log_loss = totals->loss / rows;
    scores->auc = mean_area(totals);
    scores->auc_approximate = totals->ranking.thinned;
    return !totals->ranking.out_of_memory;
}

void tally_release(tally *totals) {
    for (int64_t vector = 0; totals->curves && vector < totals->model->vector_count; vector++)
        auc_release(&totals->curves[vector]);
    buffer_release(&totals->ranking.scratch);
    arena_release(&totals->memory);
}
