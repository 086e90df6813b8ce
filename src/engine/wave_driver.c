#include "engine/wave_driver.h"

#include "base/error.h"
#include "engine/resume.h"
#include "solvers/warm_duals.h"

/* What it costs to take a class out of its bundle, in full epochs of that class alone. */
enum { PARTING_EPOCHS = 4 };

passel_status wave_drive_start(wave_drive *tide, const drive *job, passel_error *error) {
    bundle_shape shape = job->chosen->bundling;
    *tide = (wave_drive){.job = *job};
    rule_setting setting = drive_setting(job);
    wave_start(&tide->all, &setting, shape);
    tide->entrants = ARENA_ARRAY(&tide->all.memory, entrant, shape.classes);
    tide->outcomes = ARENA_ARRAY(&tide->all.memory, epoch_outcome, shape.classes);
    problem_measure_norms(job->task);
    return tide->all.memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

void wave_turn_to(wave_drive *tide, int k) {
    problem_turn_to(tide->job.task, &tide->all.classes[k].posed);
    tide->job.label = tide->entrants[k].label;
    tide->job.vector = tide->first_vector + k;
}

void wave_enter(wave_drive *tide, int k, bool warm) {
    const drive *job = &tide->job;
    entrant *own = &tide->entrants[k];
    *own = (entrant){.label = job->label, .warm = warm, .run = course_start(job)};
    bool open =
        own->run.result.outcome != PASSEL_CONVERGED && !job->task->stopped && !resume_is_alone(job);
    tide->all.classes[k] = (strand_class){.posed = problem_class_of(job->task), .open = open};
}

/* Turns to the first open class from `*k` on. */
static bool turn_to_open(wave_drive *tide, int *k) {
    while (*k < tide->all.count && !tide->all.classes[*k].open)
        ++*k;
    if (*k < tide->all.count)
        wave_turn_to(tide, *k);
    return *k < tide->all.count;
}

static passel_status start_warm(wave_drive *tide, passel_error *error) {
    wave *all = &tide->all;
    problem *task = tide->job.task;
    wave_take_weights(all);
    wave_sweep(all);
    for (int k = 0; turn_to_open(tide, &k); k++) {
        entrant *own = &tide->entrants[k];
        problem_clear_shifts(task);
        if (own->run.resumed)
            continue;
        if (own->warm && course_warm_up(&tide->job, &own->run, error))
            return error->status;
        own->warm = own->run.best.weights;
        if (own->warm)
            warm_duals_suit(task);
    }
    wave_sweep(all);
    for (int k = 0; turn_to_open(tide, &k); k++) {
        strand_class *own = &all->classes[k];
        if (!tide->entrants[k].warm)
            continue;
        wave_hand_sum(all, own);
        own->sum_factor = tide->entrants[k].run.resumed ? 1 : warm_duals_scale(tide->job.sweep);
        tide->entrants[k].run.resumed = false;
        own->helm.imbalance = tide->job.sweep->total[task->rows->column_count];
        steering_resume(&own->helm, task->weights[task->rows->column_count]);
    }
    return PASSEL_OK;
}

static passel_status start_classes(wave_drive *tide, passel_error *error) {
    wave *all = &tide->all;
    bool warm = false;
    tide->loss = 0;
    /* An epoch steers even the classes that are not open. */
    for (int k = 0; k < all->count; k++) {
        const agent *group = &all->seating.agents[all->classes[k].bundle];
        wave_turn_to(tide, k);
        all->classes[k].helm = steering_start(&all->setting, (int)span_size(group->replicas));
    }
    for (int k = 0; turn_to_open(tide, &k); k++) {
        entrant *own = &tide->entrants[k];
        if (resume_course(&tide->job, &own->run, &own->warm, error))
            return error->status;
        own->joined = true;
        own->run.epoch_budget = tide->job.chosen->bundling.epoch_budget;
        warm |= own->warm;
    }
    if (warm && start_warm(tide, error))
        return error->status;
    wave_take_duals(all, warm);
    return PASSEL_OK;
}

static passel_status prove_class(wave_drive *tide, int k, certificate *proof, passel_error *error) {
    if (tide->entrants[k].judged.compensate)
        return certify(tide->job.sweep, proof, error);
    wave_hand_sum(&tide->all, &tide->all.classes[k]);
    *proof = certificate_close(tide->entrants[k].judged);
    return PASSEL_OK;
}

/* For a class that has just been proven. */
static passel_status leave_wave(wave_drive *tide, int k, passel_error *error) {
    const drive *job = &tide->job;
    course *run = &tide->entrants[k].run;
    tide->all.classes[k].open = false;
    run->epoch_budget = job->chosen->epoch_budget;
    /* With no other rule to take over, the same one may still do better in float64. */
    run->outcome.stalled &= job->chosen->fallback != NULL;
    if (run->limited)
        return PASSEL_OK;
    return run->result.outcome == PASSEL_CONVERGED ? resume_note_end(job, run, error)
                                                   : resume_note(job, run, true, error);
}

/* Proves every open class, and closes those that the bundles can do no more for. `alone` gets what
 * an epoch of the others would cost singly. */
static passel_status prove_classes(wave_drive *tide, double *alone, passel_error *error) {
    wave_offer(&tide->all);
    for (int k = 0; turn_to_open(tide, &k); k++)
        tide->entrants[k].judged = certificate_open(tide->job.sweep);
    wave_sweep(&tide->all);
    *alone = 0;
    for (int k = 0; turn_to_open(tide, &k); k++) {
        course *run = &tide->entrants[k].run;
        certificate proof;
        if (prove_class(tide, k, &proof, error))
            return error->status;
        run->has_duals = true;
        bool stays = !course_review(&tide->job, run, &proof) && !run->surprised;
        if (!stays && leave_wave(tide, k, error))
            return error->status;
        *alone += stays * tide->all.classes[k].lone_cost;
    }
    return PASSEL_OK;
}

static void list_wave(void *object, ledger *notes) {
    wave_drive *tide = object;
    LEDGER_ITEM(notes, tide->loss);
    wave_keep(&tide->all, notes);
    for (int k = 0; turn_to_open(tide, &k); k++) {
        resume_list_course(&tide->job, &tide->entrants[k].run, notes);
        tide->entrants[k].joined = true;
    }
}

static bool has_exact_state(const wave_drive *tide) {
    const drive *job = &tide->job;
    return job->book && !job->task->stopped &&
           checkpoint_find(job->book, PART_WAVE, tide->first_vector).bytes;
}

static void drop_exact_state(const wave_drive *tide) {
    if (tide->job.book)
        checkpoint_drop(tide->job.book, PART_WAVE, tide->first_vector);
}

static passel_status note_wave(wave_drive *tide, passel_error *error) {
    const drive *job = &tide->job;
    wave_offer(&tide->all);
    for (int k = 0; turn_to_open(tide, &k); k++)
        if (resume_note(job, &tide->entrants[k].run, false, error))
            return error->status;
    if (job->task->cut)
        drop_exact_state(tide);
    else if (!checkpoint_write(job->book, PART_WAVE, tide->first_vector, list_wave, tide))
        return FAIL_NO_MEMORY(error);
    return PASSEL_OK;
}

typedef struct {
    int busy;     /* the classes that want no certificate yet */
    double alone; /* what an epoch of those would cost singly */
    bool limited; /* any class is */
} wave_standing;

static wave_standing survey_classes(wave_drive *tide) {
    wave_standing now = {0};
    for (int k = 0; turn_to_open(tide, &k); k++) {
        course *run = &tide->entrants[k].run;
        bool due = course_wants_proof(&tide->job, run);
        now.busy += !due;
        now.alone += due ? 0 : tide->all.classes[k].lone_cost;
        now.limited |= run->limited;
    }
    return now;
}

static passel_status advance(wave_drive *tide, wave_standing *now, passel_error *error) {
    wave_epoch(&tide->all, tide->outcomes);
    for (int k = 0; turn_to_open(tide, &k); k++)
        course_count_epoch(&tide->job, &tide->entrants[k].run, tide->outcomes[k]);
    *now = survey_classes(tide);
    /* A halt that came during the survey is for all. */
    if (now->limited)
        *now = survey_classes(tide);
    pause_plan pause = resume_plan_pause(&tide->job, tide->all.count, now->limited);
    if (pause.notes && note_wave(tide, error))
        return error->status;
    return resume_end_pause(&tide->job, pause, error);
}

/* A certificate waits until it is due for all. The epochs that a few classes need beyond the rest
 * cost more here than alone, so the wave ends when that loss would have paid for their parting.
 * The exact state, if the wave is `resumed` from it, is that after an epoch. */
static passel_status run_together(wave_drive *tide, bool resumed, passel_error *error) {
    double break_even = tide->job.chosen->bundling.break_even, alone = break_even;
    for (int first = 0; alone >= break_even && turn_to_open(tide, &first); resumed = false) {
        wave_standing now = resumed ? survey_classes(tide) : (wave_standing){0};
        if (!resumed && advance(tide, &now, error))
            return error->status;
        tide->loss += fmax(0, break_even - now.alone);
        if (now.busy > 0 && tide->loss <= PARTING_EPOCHS * now.busy + break_even) {
            for (int k = 0; turn_to_open(tide, &k); k++)
                course_review(&tide->job, &tide->entrants[k].run, NULL);
            continue;
        }
        if (prove_classes(tide, &alone, error))
            return error->status;
        /* Unless it is the one to resume from, it holds classes that have left since. */
        if (!now.limited)
            drop_exact_state(tide);
    }
    for (int k = 0; turn_to_open(tide, &k); k++)
        if (leave_wave(tide, k, error))
            return error->status;
    return PASSEL_OK;
}

static passel_status finish_alone(wave_drive *tide, int k, passel_error *error) {
    entrant *own = &tide->entrants[k];
    course *run = &own->run;
    wave_turn_to(tide, k);
    own->warm |= own->joined;
    if (!own->joined && resume_course(&tide->job, run, &own->warm, error))
        return error->status;
    if (tide->job.task->stopped && !run->finished && run->result.outcome == PASSEL_STALLED)
        run->result.outcome = PASSEL_LIMIT_REACHED;
    return course_go_on(&tide->job, run, own->warm, error);
}

passel_status wave_run(wave_drive *tide, int count, passel_error *error) {
    const bool resumed = has_exact_state(tide);
    wave_fill(&tide->all, count);
    passel_status status = resumed ? checkpoint_read(tide->job.book, PART_WAVE, tide->first_vector,
                                                     list_wave, tide, error)
                                   : start_classes(tide, error);
    if (status == PASSEL_OK)
        status = run_together(tide, resumed, error);
    for (int k = 0; k < count && status == PASSEL_OK; k++)
        status = finish_alone(tide, k, error);
    return status;
}
