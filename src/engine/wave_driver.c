#include "engine/wave_driver.h"

#include "base/error.h"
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
}

void wave_enter(wave_drive *tide, int k, bool warm) {
    const drive *job = &tide->job;
    entrant *own = &tide->entrants[k];
    *own = (entrant){.label = job->label, .warm = warm, .run = course_start(job)};
    own->run.epoch_budget = job->chosen->bundling.epoch_budget;
    bool open = own->run.result.outcome != PASSEL_CONVERGED && !job->task->stopped;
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
        own->sum_factor = warm_duals_scale(tide->job.sweep);
        own->helm.imbalance = tide->job.sweep->total[task->rows->column_count];
        steering_resume(&own->helm, task->weights[task->rows->column_count]);
    }
    return PASSEL_OK;
}

static passel_status start_classes(wave_drive *tide, int count, passel_error *error) {
    wave *all = &tide->all;
    bool warm = false;
    wave_fill(all, count);
    for (int k = 0; turn_to_open(tide, &k); k++) {
        const agent *group = &all->seating.agents[all->classes[k].bundle];
        all->classes[k].helm = steering_start(&all->setting, (int)span_size(group->replicas));
        warm |= tide->entrants[k].warm;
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
        tide->all.classes[k].open = stays;
        *alone += stays * tide->all.classes[k].lone_cost;
    }
    return PASSEL_OK;
}

/* A certificate waits until it is due for all. The epochs that a few classes need beyond the rest
 * cost more here than alone, so the wave ends when that loss would have paid for their parting. */
static passel_status run_together(wave_drive *tide, passel_error *error) {
    double break_even = tide->job.chosen->bundling.break_even, loss = 0;
    for (int first = 0; turn_to_open(tide, &first);) {
        wave_epoch(&tide->all, tide->outcomes);
        int busy = 0;
        double alone = 0;
        for (int k = 0; turn_to_open(tide, &k); k++) {
            bool due = course_count_epoch(&tide->job, &tide->entrants[k].run, tide->outcomes[k]);
            busy += !due;
            alone += due ? 0 : tide->all.classes[k].lone_cost;
        }
        loss += fmax(0, break_even - alone);
        if (busy > 0 && loss <= PARTING_EPOCHS * busy + break_even) {
            for (int k = 0; turn_to_open(tide, &k); k++)
                course_review(&tide->job, &tide->entrants[k].run, NULL);
            continue;
        }
        if (prove_classes(tide, &alone, error))
            return error->status;
        if (alone < break_even)
            break;
    }
    return PASSEL_OK;
}

passel_status wave_run(wave_drive *tide, int count, passel_error *error) {
    if (start_classes(tide, count, error) || run_together(tide, error))
        return error->status;
    for (int k = 0; k < count; k++) {
        course *run = &tide->entrants[k].run;
        wave_turn_to(tide, k);
        run->epoch_budget = tide->job.chosen->epoch_budget;
        /* With no other rule to take over, the same one may still do better in float64. */
        run->outcome.stalled &= tide->job.chosen->fallback != NULL;
        if (tide->job.task->stopped && run->result.outcome == PASSEL_STALLED)
            run->result.outcome = PASSEL_LIMIT_REACHED;
        if (!run->limited && course_go_on(&tide->job, run, true, error))
            return error->status;
    }
    return PASSEL_OK;
}
