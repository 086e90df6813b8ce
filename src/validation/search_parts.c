#include "validation/search_parts.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/limits.h"

#include <string.h>

/* The models and the trails are numbered: two for each fold, the best start, and then every fit. */
static int64_t best_index(const search *job) {
    return 2L * job->folds.count;
}

static int64_t fit_index(const search *job, int step, int fold) {
    return best_index(job) + 1 + (int64_t)step * job->folds.count + fold;
}

static void list_step(passel_cv_step *step, double *scores, int folds, ledger *notes) {
    LEDGER_ITEM(notes, step->c);
    LEDGER_ITEM(notes, step->mean);
    LEDGER_ITEM(notes, step->deviation);
    LEDGER_ITEM(notes, step->nonzero_weights);
    LEDGER_ITEM(notes, step->worst_gap);
    LEDGER_ITEM(notes, step->outcome);
    LEDGER_ARRAY(notes, scores, folds);
    step->scores = scores;
}

static void list_search(void *object, ledger *notes) {
    search *job = object;
    validation_result *result = job->result;
    passel_validation *shown = &result->shown;
    const int folds = job->folds.count;
    LEDGER_ITEM(notes, job->first_c);
    LEDGER_ITEM(notes, job->at.next_fold);
    LEDGER_ITEM(notes, job->at.aimed);
    LEDGER_ITEM(notes, job->at.walked);
    LEDGER_ITEM(notes, shown->step_count);
    LEDGER_ITEM(notes, shown->best);
    LEDGER_ITEM(notes, shown->outcome);
    LEDGER_ITEM(notes, shown->worst_gap);
    ledger_bounded(notes, job->at.next_fold, folds + 1);
    ledger_bounded(notes, shown->step_count, job->most_steps + job->at.walked);
    ledger_bounded(notes, shown->best, max_of(1, shown->step_count));
    for (int64_t k = 0; !notes->status && k - !job->at.walked < shown->step_count; k++)
        list_step(&result->steps[k], result->scores + k * folds, folds, notes);
    for (int fold = 0; !job->at.walked && fold < folds; fold++) {
        LEDGER_ITEM(notes, job->tracks[fold].duals.known);
        LEDGER_ITEM(notes, job->tracks[fold].duals.stride);
        ledger_bounded(notes, job->tracks[fold].duals.known, 3);
    }
}

/* A model but for its weights. Reading makes it. */
typedef struct {
    const search *job;
    passel_model *model;
    passel_report report; /* of a fit that is replayed */
} model_note;

static void list_model(void *object, ledger *notes) {
    model_note *note = object;
    const search *job = note->job;
    int64_t classes = note->model ? note->model->class_count : 0;
    LEDGER_ITEM(notes, classes);
    if (notes->reading && ledger_bounded(notes, classes, MAX_CLASSES + 1))
        note->model = model_create(job->all.data->features, classes);
    passel_model *model = note->model;
    if (!ledger_allocated(notes, model != NULL) || !model)
        return;
    LEDGER_ARRAY(notes, model->labels, classes);
    if (notes->reading)
        model_record_options(model, job->options, job->all.data->rows.count);
    LEDGER_ITEM(notes, model->c);
    LEDGER_ITEM(notes, model->objective);
    LEDGER_ITEM(notes, model->gap);
    LEDGER_ITEM(notes, note->report.outcome);
    LEDGER_ITEM(notes, note->report.epochs);
}

static int64_t weight_bytes(const passel_model *model) {
    return model_weight_count(model) * (int64_t)sizeof *model->weights;
}

static bool lend_model(const search *job, int64_t index, passel_model *model) {
    if (model)
        return checkpoint_write(job->book, PART_MODEL, index, list_model,
                                &(model_note){job, model}) &&
               checkpoint_lend(job->book, PART_MODEL_WEIGHTS, index, model->weights,
                               weight_bytes(model));
    checkpoint_drop(job->book, PART_MODEL, index);
    checkpoint_drop(job->book, PART_MODEL_WEIGHTS, index);
    return true;
}

/* The caller frees the note's model either way. */
static passel_status read_model(int64_t index, model_note *note, passel_error *error) {
    const checkpoint *book = note->job->book;
    if (checkpoint_read(book, PART_MODEL, index, list_model, note, error))
        return error->status;
    passel_model *model = note->model;
    return checkpoint_copy(book, PART_MODEL_WEIGHTS, index, model->weights, weight_bytes(model))
               ? PASSEL_OK
               : checkpoint_refuse(book, error);
}

static passel_status take_model(const search *job, int64_t index, bool needed, passel_model **model,
                                passel_error *error) {
    model_note note = {job};
    bool present = checkpoint_find(job->book, PART_MODEL, index).bytes;
    passel_status status = needed || present ? read_model(index, &note, error) : PASSEL_OK;
    *model = note.model;
    checkpoint_drop(job->book, PART_MODEL_WEIGHTS, index);
    return status;
}

static int64_t trail_bytes(const search *job) {
    return job->all.data->rows.count * (int64_t)sizeof(float);
}

static bool lend_track(const search *job, int64_t fold) {
    const fold_track none = {0}, *track = job->at.walked ? &none : &job->tracks[fold];
    float *const duals[] = {track->duals.latest, track->duals.before};
    bool lent =
        lend_model(job, 2 * fold, track->latest) && lend_model(job, 2 * fold + 1, track->before);
    for (int k = 0; lent && k < 2; k++)
        lent = checkpoint_lend(job->book, PART_TRAIL, 2 * fold + k,
                               k < track->duals.known ? duals[k] : NULL, trail_bytes(job));
    return lent;
}

static passel_status take_track(const search *job, int64_t fold, passel_error *error) {
    fold_track *track = &job->tracks[fold];
    const dual_trail *trail = &track->duals;
    float *const duals[] = {trail->latest, trail->before};
    bool followed = trail->known == 2 || trail->stride > 0;
    if (take_model(job, 2 * fold, followed || fold < job->at.next_fold, &track->latest, error) ||
        take_model(job, 2 * fold + 1, followed, &track->before, error))
        return error->status;
    if (followed && weight_bytes(track->latest) != weight_bytes(track->before))
        return checkpoint_refuse(job->book, error);
    for (int k = 0; k < trail->known && k < 2; k++)
        if (!duals[k] ||
            !checkpoint_copy(job->book, PART_TRAIL, 2 * fold + k, duals[k], trail_bytes(job)))
            return checkpoint_refuse(job->book, error);
    return PASSEL_OK;
}

passel_status search_note(search *job, bool now, passel_error *error) {
    checkpoint *book = job->book;
    if (!book)
        return PASSEL_OK;
    double began = clock_seconds();
    bool noted = checkpoint_write(book, PART_SEARCH, 0, list_search, job) &&
                 lend_model(job, best_index(job), job->best_start);
    for (int fold = 0; noted && fold < job->folds.count; fold++)
        noted = lend_track(job, fold);
    if (!noted)
        return FAIL_NO_MEMORY(error);
    return now || checkpoint_is_due(book, 0) ? checkpoint_save(book, 0, began, error) : PASSEL_OK;
}

passel_status search_note_fit(search *job, const passel_cv_fit *fit, passel_error *error) {
    checkpoint *book = job->book;
    if (!book)
        return PASSEL_OK;
    checkpoint_drop_kinds(book, PART_RECORD, PART_WAVE);
    if (!job->plan->replay)
        return PASSEL_OK;
    int64_t index = fit_index(job, fit->step, fit->fold);
    model_note note = {job, job->tracks[fit->fold].latest, *fit->report};
    void *weights = checkpoint_room(book, PART_MODEL_WEIGHTS, index, weight_bytes(note.model));
    if (!weights || !checkpoint_write(book, PART_MODEL, index, list_model, &note))
        return FAIL_NO_MEMORY(error);
    memcpy(weights, note.model->weights, weight_bytes(note.model));
    return PASSEL_OK;
}

static passel_status replay_fit(const search *job, int step, int fold, passel_error *error) {
    model_note note = {job};
    passel_status status = read_model(fit_index(job, step, fold), &note, error);
    if (status == PASSEL_OK) {
        const passel_cv_step *at = &job->result->steps[step];
        note.report.objective = note.model->objective;
        note.report.gap = note.model->gap;
        note.report.classes = note.model->class_count;
        passel_cv_fit fit = {fold, step, at->c, note.model, &note.report, at->scores[fold]};
        status = job->plan->on_fit(&fit, job->plan->context, error);
    }
    passel_model_free(note.model);
    return status;
}

passel_status search_resume(search *job, passel_error *error) {
    if (!job->book || !job->book->report.resumed)
        return PASSEL_OK;
    const int folds = job->folds.count;
    if (checkpoint_read(job->book, PART_SEARCH, 0, list_search, job, error) ||
        take_model(job, best_index(job), false, &job->best_start, error))
        return error->status;
    for (int fold = 0; !job->at.walked && fold < folds; fold++)
        if (take_track(job, fold, error))
            return error->status;
    int fits = job->result->shown.step_count * folds + job->at.next_fold;
    for (int k = 0; job->plan->replay && job->plan->on_fit && k < fits; k++)
        if (replay_fit(job, k / folds, k % folds, error))
            return error->status;
    return PASSEL_OK;
}
