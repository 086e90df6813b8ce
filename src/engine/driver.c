#include "engine/driver.h"

#include "base/clock.h"
#include "base/error.h"
#include "engine/centring.h"
#include "engine/resume.h"

#include <math.h>
#include <stdlib.h>

/* Agents in a flow meet this often where there is a checkpoint, which cannot be saved otherwise. */
enum { EPOCHS_BETWEEN_MEETINGS = 4 };

bool drive_is_out_of_epochs(const drive *job, int64_t epochs) {
    return job->options->max_epochs > 0 && epochs >= job->options->max_epochs;
}

double drive_passes(const problem *task) {
    return task->visits / (double)max_of(1, task->all_nonzeros);
}

static void tell_progress(const drive *job, const drive_result *result, double estimate,
                          bool proven) {
    passel_traffic traffic = problem_traffic(job->task);
    if (!job->options->on_progress)
        return;
    passel_progress progress = {.label = job->label,
                                .epoch = result->epochs,
                                .seconds = clock_seconds() - job->start_time,
                                .passes = drive_passes(job->task),
                                .rounds = job->task->rounds_run,
                                .objective = proven ? result->proof.objective : NAN,
                                .gap = proven ? certificate_gap(result->proof) : fmin(1, estimate),
                                .proven = proven,
                                .traffic = traffic,
                                .model = proven ? job->model : NULL};
    if (proven)
        centring_undo(job->task, job->model);
    job->options->on_progress(&progress, job->options->progress_context);
    if (proven)
        centring_redo(job->task, job->model);
}

/* Whether the first rule has overrun its forecast, and is not about to finish. */
static bool over_budget(const drive *job, const course *run, double gap) {
    return job->chosen->fallback && run->result.last_rule != job->chosen->fallback &&
           (double)run->result.epochs > run->epoch_budget && gap > 30 * job->options->tolerance;
}

static bool ends_run(drive_result *result, bool converged, bool limited, bool stalled) {
    result->outcome =
        converged ? PASSEL_CONVERGED : (limited ? PASSEL_LIMIT_REACHED : PASSEL_STALLED);
    return converged || limited || stalled;
}

void course_count_epoch(const drive *job, course *run, epoch_outcome outcome) {
    run->result.epochs++;
    outcome.stalled |= over_budget(job, run, outcome.gap);
    run->outcome = outcome;
}

bool course_wants_proof(const drive *job, course *run) {
    problem *task = job->task;
    run->limited = problem_must_stop(task) || drive_is_out_of_epochs(job, run->result.epochs);
    run->surprised = false;
    /* The dual rule measures the rows as it meets them. */
    task->norms_known &= !task->cut || job->chosen->bundling.kernels;
    return pacing_is_due(&run->pace, run->result.epochs, run->outcome.gap) || run->limited ||
           run->outcome.stalled || job->options->prove_every_epoch;
}

bool course_review(const drive *job, course *run, const certificate *latest) {
    const passel_options *options = job->options;
    drive_result *result = &run->result;
    if (latest)
        result->proof = best_offer(&run->best, *latest);
    tell_progress(job, result, run->outcome.gap, latest != NULL);
    if (!latest)
        return false;
    double gap = certificate_gap(result->proof);
    run->surprised = pacing_observe(&run->pace, result->epochs, run->outcome.gap, gap);
    /* Where the user's own limit bounds the run, it is not given up for being slow. */
    bool bounded = options->max_epochs > 0 || options->max_seconds > 0;
    run->outcome.stalled |= pacing_is_hopeless(&run->pace, result->epochs, gap) && !bounded;
    return ends_run(result, gap <= options->tolerance, run->limited, run->outcome.stalled);
}

/* Those between the next epoch and the first proof that is sure to come. */
static int64_t epochs_to_spare(const drive *job, const course *run) {
    int64_t proof = job->options->max_epochs > 0 ? job->options->max_epochs : INT32_MAX;
    proof = run->pace.wanders ? min_of(proof, run->pace.due) : proof;
    if (job->book)
        proof = min_of(proof, (run->result.epochs / EPOCHS_BETWEEN_MEETINGS + 1) *
                                  EPOCHS_BETWEEN_MEETINGS);
    return job->options->prove_every_epoch ? 0 : max_of(0, proof - run->result.epochs - 1);
}

/* Runs an epoch. If it calls for a proof, also runs those that some agents have already begun. */
static passel_status advance(const drive *job, void *state, course *run, bool *proven,
                             passel_error *error) {
    const rule *current = run->result.last_rule;
    double start = clock_seconds();
    for (int64_t most_ahead = epochs_to_spare(job, run); most_ahead >= 0;) {
        epoch_outcome outcome = {.gap = certificate_gap(run->result.proof),
                                 .most_ahead = most_ahead};
        if (current->epoch(state, &outcome, error))
            return error->status;
        course_count_epoch(job, run, outcome);
        *proven |= course_wants_proof(job, run);
        most_ahead = *proven ? outcome.ahead - 1 : -1;
    }
    job->task->seconds_in_rounds += current->uses_replicas ? clock_seconds() - start : 0;
    return run->outcome.ahead == 0 ? resume_pause(job, run, state, error) : PASSEL_OK;
}

static passel_status run_epochs(const drive *job, void *state, course *run, passel_error *error) {
    const rule *current = run->result.last_rule;
    for (;; run->in_rule = false) {
        /* The exact state is that after an epoch. */
        bool proven = run->in_rule && course_wants_proof(job, run);
        if (!run->in_rule && advance(job, state, run, &proven, error))
            return error->status;
        certificate latest;
        if (proven && current->offer)
            current->offer(state);
        if (proven && certify(job->sweep, &latest, error))
            return error->status;
        if (course_review(job, run, proven ? &latest : NULL))
            return PASSEL_OK;
        if (proven && current->wanders && best_keep(&run->best, error))
            return error->status;
        if (run->surprised && current->repair)
            current->repair(state);
    }
}

passel_status course_warm_up(const drive *job, course *run, passel_error *error) {
    const problem *task = job->task;
    double objective = problem_loss(task, &task->losses) + problem_penalty(task);
    run->result.proof = best_offer(&run->best, (certificate){objective, objective});
    run->has_duals &= objective <= run->best.objective;
    if (best_keep(&run->best, error))
        return error->status;
    best_restore(&run->best);
    return PASSEL_OK;
}

rule_setting drive_setting(const drive *job) {
    return (rule_setting){.task = job->task,
                          .sweep = job->sweep,
                          .seating = &job->chosen->seating,
                          .scale = job->chosen->scale,
                          .step = job->options->step,
                          .record = job->record,
                          .loans = job->loans,
                          .last_resort = !job->chosen->fallback};
}

/* Readies the problem for a rule that starts from its weights, and says in `setting` what it holds.
 */
static passel_status start_warm(const drive *job, const rule *chosen, course *run,
                                rule_setting *setting, passel_error *error) {
    problem *task = job->task;
    /* Duals from a checkpoint or a trail need no products, and their weights no trial. */
    bool trusted =
        run->resumed || (job->trail && chosen == &RULE_DUAL && dual_trail_follow(job->trail, task));
    if (!trusted || !chosen->uses_replicas) {
        problem_unify_weights(task);
        sweep_run(job->sweep, (sweep_job){.vector = task->weights, .product = task->product});
    }
    if (!trusted && course_warm_up(job, run, error))
        return error->status;
    setting->warm = trusted || run->best.weights;
    setting->has_duals = trusted || run->has_duals;
    setting->age = run->resumed ? run->result.epochs : 0;
    return PASSEL_OK;
}

static passel_status run_rule(const drive *job, const rule *chosen, bool warm, course *run,
                              passel_error *error) {
    rule_setting setting = drive_setting(job);
    if (warm && !run->in_rule && start_warm(job, chosen, run, &setting, error))
        return error->status;
    void *state = calloc(1, chosen->state_size);
    if (!state)
        return FAIL_NO_MEMORY(error);
    run->result.last_rule = chosen;
    pacing_restart(&run->pace, chosen->wanders);
    passel_status status = chosen->start(state, &setting, error);
    if (status == PASSEL_OK && run->in_rule)
        status = resume_rule(job, run, state, error);
    if (status == PASSEL_OK)
        status = run_epochs(job, state, run, error);
    chosen->stop(state);
    free(state);
    run->resumed = run->in_rule = false;
    best_restore(&run->best);
    return status;
}

course course_start(const drive *job) {
    double base = job->task->base_objective;
    return (course){.result = {{base, base},
                               base > 0 ? PASSEL_LIMIT_REACHED : PASSEL_CONVERGED,
                               .last_rule = job->chosen->first_rule},
                    .best = best_start(job->task),
                    .epoch_budget = job->chosen->epoch_budget,
                    .pace = pacing_start(job->options->tolerance, false)};
}

/* For a class that earlier runs have given all its epochs. */
static passel_status prove_as_it_stands(const drive *job, course *run, passel_error *error) {
    certificate proof;
    problem_clear_shifts(job->task);
    if (certify(job->sweep, &proof, error))
        return error->status;
    run->limited = true;
    course_review(job, run, &proof);
    return PASSEL_OK;
}

static passel_status run_rules(const drive *job, course *run, bool warm, passel_error *error) {
    const method *chosen = job->chosen;
    if (run->finished || run->limited || run->result.outcome == PASSEL_CONVERGED ||
        job->task->stopped)
        return PASSEL_OK;
    if (!run->in_rule && drive_is_out_of_epochs(job, run->result.epochs))
        return prove_as_it_stands(job, run, error);
    bool fallen_back = run->result.last_rule == chosen->fallback;
    if (!fallen_back && !run->outcome.stalled &&
        run_rule(job, chosen->first_rule, warm, run, error))
        return error->status;
    if (chosen->fallback && (fallen_back || run->result.outcome == PASSEL_STALLED))
        return run_rule(job, chosen->fallback, true, run, error);
    return PASSEL_OK;
}

passel_status course_go_on(const drive *job, course *run, bool warm, passel_error *error) {
    return run_rules(job, run, warm, error) ? error->status : resume_note_end(job, run, error);
}

drive_result course_finish(course *run) {
    best_restore(&run->best);
    arena_release(&run->best.memory);
    return run->result;
}

passel_status drive_class(const drive *job, bool warm, drive_result *result, passel_error *error) {
    course run = course_start(job);
    passel_status status = resume_course(job, &run, &warm, error);
    if (status == PASSEL_OK)
        status = course_go_on(job, &run, warm, error);
    *result = course_finish(&run);
    /* A fit that is to be resumed must find the trail as it was. */
    if (job->trail && status == PASSEL_OK && !(job->book && job->book->unfinished))
        dual_trail_record(job->trail, job->task);
    return status;
}
