#include "api/predict_scores.h"

#include <math.h>

/* Scores kept exactly: for all vectors together, and the bounds for one side of one vector. */
enum { SHARED_SCORES = 1 << 22, FEWEST_SCORES = 1 << 14, MOST_SCORES = 1 << 20 };

bool tally_start(tally *totals, const team *workers, const passel_model *model, auc_mode mode) {
    int64_t capacity = MOST_SCORES;
    while (capacity > FEWEST_SCORES && capacity * model->vector_count > SHARED_SCORES)
        capacity /= 2;
    *totals = (tally){
        .model = model, .mode = mode, .ranking = {.workers = workers, .capacity = capacity}};
    totals->class_rows = ARENA_ARRAY(&totals->memory, double, model->class_count);
    totals->curves = ARENA_ARRAY(&totals->memory, auc_curve, model->vector_count);
    return !totals->memory.failed;
}

static void add_ranks(tally *totals, const verdict *row, const double *ranks, double weight) {
    for (int64_t vector = 0; vector < totals->model->vector_count; vector++) {
        auc_curve *curve = &totals->curves[vector];
        bool positive = row->actual == model_class_of(totals->model, vector);
        if (totals->mode == AUC_WEIGHTED)
            auc_add_weighted(&totals->ranking, curve, ranks[vector], positive, weight);
        else
            auc_add(&totals->ranking, curve, ranks[vector], positive);
    }
}

void tally_add(tally *totals, const verdict *row, const double *ranks, double weight, int64_t line,
               passel_scores *scores) {
    totals->rows += weight;
    totals->loss += weight * row->loss;
    if (totals->model->class_count == 0) {
        double distance = row->label - totals->label_mean;
        totals->label_mean += distance * (weight / totals->rows);
        totals->label_squares += weight * distance * (row->label - totals->label_mean);
        return;
    }
    totals->correct += weight * (row->actual == row->predicted);
    if (row->actual != UNKNOWN_CLASS) {
        totals->class_rows[row->actual] += weight;
    } else if (!scores->unknown_label_rows++) {
        scores->first_unknown_label = row->label;
        scores->first_unknown_line = line;
    }
    if (totals->mode != AUC_NONE)
        add_ranks(totals, row, ranks, weight);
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

static void finish_classes(tally *totals, passel_scores *scores) {
    const passel_model *model = totals->model;
    /* With two classes, a third label most likely means another coding, as in 0/1 against -1/+1.
     * Any score would mislead. With more, it is often a rare class that training never met. */
    if (scores->unknown_label_rows && model->class_count == 2)
        return;
    double majority = 0;
    for (int64_t k = 0; k < model->class_count; k++)
        majority = fmax(majority, totals->class_rows[k]);
    scores->accuracy = totals->correct / totals->rows;
    scores->majority_rate = majority / totals->rows;
    if (model->loss == LOSS_LOGISTIC && !scores->unknown_label_rows)
        scores->log_loss = totals->loss / totals->rows;
    if (totals->mode != AUC_NONE)
        scores->auc = mean_area(totals);
    scores->auc_approximate = totals->ranking.thinned;
}

bool tally_finish(tally *totals, passel_scores *scores) {
    scores->accuracy = scores->majority_rate = scores->log_loss = scores->auc = NAN;
    scores->rmse = scores->r2 = NAN;
    if (totals->rows == 0)
        return true;
    if (totals->model->class_count > 0) {
        finish_classes(totals, scores);
    } else {
        scores->rmse = sqrt(totals->loss / totals->rows);
        scores->r2 = totals->label_squares > 0 ? 1 - totals->loss / totals->label_squares : NAN;
    }
    return !totals->ranking.out_of_memory;
}

void tally_release(tally *totals) {
    for (int64_t vector = 0; totals->curves && vector < totals->model->vector_count; vector++)
        auc_release(&totals->curves[vector]);
    buffer_release(&totals->ranking.scratch);
    arena_release(&totals->memory);
}
