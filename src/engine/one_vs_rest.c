#include "engine/one_vs_rest.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/initial.h"
#include "engine/resume.h"
#include "engine/wave_driver.h"

static int64_t count_unfinished(const drive *job, span vectors) {
    int64_t count = 0;
    for (int64_t k = vectors.begin; k < vectors.end; k++)
        count += !resume_is_finished(job, k);
    return count;
}

/* Each vector gets an equal share of the time that is left, so that none goes untrained.
 * `unfinished` counts these vectors and the later ones, and then only the later ones. */
static void share_time(const drive *job, span vectors, int64_t *unfinished) {
    int64_t own = count_unfinished(job, vectors);
    double now = clock_seconds(), left = job->start_time + job->options->max_seconds - now;
    double deadline = now + left * (double)own / (double)max_of(1, *unfinished);
    halt_set_deadline(job->task->stop, job->options->max_seconds > 0 ? deadline : INFINITY);
    job->task->cut = false;
    *unfinished -= own;
}

/* Sets the problem to a vector, and returns whether that has weights to start from. */
static bool pose(drive *job, const double *label, passel_model *model, int64_t vector) {
    const passel_model *initial = job->options->initial;
    job->vector = vector;
    job->label = model->class_count > 0 ? model->labels[model_class_of(model, vector)] : 0;
    problem_set_class(job->task, label, job->label, model_vector(model, vector));
    return initial && initial_fill(job->task, initial, model, vector);
}

static void add_result(const drive *job, drive_result *total, drive_result result) {
    total->proof.objective += result.proof.objective;
    total->proof.excess += result.proof.excess;
    total->epochs += result.epochs;
    if (result.outcome > total->outcome)
        total->outcome = result.outcome;
    if (result.last_rule != job->chosen->first_rule)
        total->last_rule = result.last_rule;
}

static passel_status train_in_turn(drive job, const double *label, passel_model *model,
                                   drive_result *total, passel_error *error) {
    int64_t unfinished = count_unfinished(&job, (span){0, model->vector_count});
    for (int64_t k = 0; k < model->vector_count; k++) {
        share_time(&job, (span){k, k + 1}, &unfinished);
        drive_result result;
        if (drive_class(&job, pose(&job, label, model, k), &result, error))
            return error->status;
        add_result(&job, total, result);
    }
    return PASSEL_OK;
}

static passel_status train_wave(wave_drive *tide, const double *label, passel_model *model,
                                span vectors, drive_result *total, passel_error *error) {
    drive *job = &tide->job;
    int count = (int)span_size(vectors);
    tide->first_vector = vectors.begin;
    for (int k = 0; k < count; k++) {
        wave_turn_to(tide, k);
        wave_enter(tide, k, pose(job, label, model, vectors.begin + k));
    }
    passel_status status = wave_run(tide, count, error);
    for (int k = 0; k < count; k++) {
        wave_turn_to(tide, k);
        add_result(job, total, course_finish(&tide->entrants[k].run));
    }
    return status;
}

static passel_status train_in_waves(const drive *job, const double *label, passel_model *model,
                                    drive_result *total, passel_error *error) {
    problem_class own = problem_class_of(job->task);
    wave_drive tide;
    passel_status status = wave_drive_start(&tide, job, error);
    span vectors = {0, model->vector_count};
    int64_t waves = (vectors.end - 1) / job->chosen->bundling.classes + 1;
    int64_t unfinished = count_unfinished(job, vectors);
    for (int64_t k = 0; k < waves && status == PASSEL_OK; k++) {
        share_time(job, span_part(vectors, k, waves), &unfinished);
        status = train_wave(&tide, label, model, span_part(vectors, k, waves), total, error);
    }
    problem_turn_to(job->task, &own);
    arena_release(&tide.all.memory);
    return status;
}

passel_status one_vs_rest(const drive *job, const double *label, passel_model *model,
                          drive_result *total, passel_error *error) {
    *total = (drive_result){.outcome = PASSEL_CONVERGED, .last_rule = job->chosen->first_rule};
    return job->chosen->bundling.kernels ? train_in_waves(job, label, model, total, error)
                                         : train_in_turn(*job, label, model, total, error);
}
