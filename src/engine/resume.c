#include "engine/resume.h"

#include "base/clock.h"
#include "base/error.h"
#include "base/source_hash.h"
#include "io/model.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

/* For the state of classes that a limit has ended, besides what the problem can spare. */
enum { PARKED_BYTES = 1 << 30 };

typedef enum { STAGE_NEW, STAGE_IN_RULE, STAGE_WAITING, STAGE_FINISHED } class_stage;

/* Part of the format. */
typedef struct {
    int64_t stage, epochs;
    char rule[16];
    double plain_intercept; /* the weights end with the centred one: see solvers/origin.h */
    int64_t next_review;    /* these two as in `pacing` */
    double gap_at_review;
    double objective, excess, tolerance; /* once finished */
} class_record;

_Static_assert(sizeof(class_record) == 80, "another record needs another format version");

static int64_t weight_bytes(const problem *task) {
    return (task->rows->column_count + 1) * (int64_t)sizeof *task->weights;
}

static int64_t dual_bytes(const problem *task) {
    return task->rows->count * (int64_t)sizeof *task->dual;
}

/* The exact state is structs as they lie, so only the build that wrote it may read it. */
static uint64_t hash_own_plan(const drive *job) {
    const method *chosen = job->chosen;
    const plan *seating = &chosen->seating;
    const problem *task = job->task;
    const bundle_shape *bundling = &chosen->bundling;
    char text[256];
    /* With more conversions in one call, snprintf allocates, and so can fail. */
    int length = snprintf(text, sizeof text, "%s %s %s %d %" PRId64, chosen->first_rule->name,
                          task->kernels->name, seating->exchange->name,
                          seating->exchange->keep != NULL, task->rows->count);
    length +=
        snprintf(text + length, sizeof text - length, " %d %d %d %d %d %d %d %d %d %d",
                 seating->rank_count, seating->schedule, seating->rounds, task->all_reduce,
                 ranks_on_one_host(task->ranks), bundling->kernels ? bundling->kernels->width : 0,
                 bundling->classes, bundling->bundles, bundling->replicas, seating->worker_count);
    return XXH3_64bits_withSeed(seating->agents, seating->agent_count * sizeof(agent),
                                XXH3_64bits_withSeed(text, length, SOURCE_HASH));
}

/* Hosts may differ in their kernels, and all ranks must keep their state or none. */
static uint64_t hash_plan(const drive *job) {
    rank_set *ranks = job->task->ranks;
    const uint64_t own = hash_own_plan(job);
    return XXH3_64bits(ranks_gather(ranks, &own, sizeof own), ranks_count(ranks) * sizeof own);
}

void resume_suit(const drive *job, uint64_t row_order) {
    if (job->book)
        checkpoint_suit(job->book, hash_plan(job), row_order);
}

static class_record record_of(const drive *job, int64_t vector) {
    class_record record = {STAGE_NEW};
    if (job->book)
        checkpoint_copy(job->book, PART_RECORD, vector, &record, sizeof record);
    return record;
}

static bool has_fallen_back(const drive *job, const class_record *record) {
    const rule *fallback = job->chosen->fallback;
    return fallback && strncmp(record->rule, fallback->name, sizeof record->rule) == 0;
}

static bool has_state(const drive *job) {
    return job->book && checkpoint_find(job->book, PART_STATE, job->vector).bytes;
}

/* One that stalled would stall again. */
bool resume_is_finished(const drive *job, int64_t vector) {
    class_record record = record_of(job, vector);
    double tolerance = job->options->tolerance;
    return record.stage == STAGE_FINISHED &&
           (certificate_gap((certificate){record.objective, record.excess}) <= tolerance ||
            record.tolerance == tolerance);
}

bool resume_is_alone(const drive *job) {
    class_record record = record_of(job, job->vector);
    return resume_is_finished(job, job->vector) || has_state(job) ||
           has_fallen_back(job, &record) || drive_is_out_of_epochs(job, record.epochs);
}

void resume_list_course(const drive *job, course *run, ledger *notes) {
    best_so_far *best = &run->best;
    int64_t count = job->task->rows->column_count + 1, kept = best->weights ? count : 0;
    LEDGER_ITEM(notes, run->result.proof);
    LEDGER_ITEM(notes, run->result.outcome);
    LEDGER_ITEM(notes, run->result.epochs);
    LEDGER_ITEM(notes, run->pace);
    LEDGER_ITEM(notes, run->epoch_budget);
    LEDGER_ITEM(notes, run->outcome);
    LEDGER_ITEM(notes, run->has_duals);
    LEDGER_ITEM(notes, best->objective);
    LEDGER_ITEM(notes, best->latest_objective);
    LEDGER_ITEM(notes, best->bound);
    LEDGER_ITEM(notes, kept);
    run->pace.tolerance = job->options->tolerance;
    if (kept > 0 && !best->weights)
        best->weights = ARENA_ARRAY(&best->memory, double, count);
    if (kept > 0 && ledger_allocated(notes, best->weights != NULL))
        LEDGER_ARRAY(notes, best->weights, count);
}

typedef struct {
    const drive *job;
    course *run;
    void *state; /* the rule's, or NULL between rules */
} standpoint;

static void list_state(void *object, ledger *notes) {
    const standpoint *at = object;
    resume_list_course(at->job, at->run, notes);
    if (at->state)
        at->run->result.last_rule->keep(at->state, notes);
}

passel_status resume_rule(const drive *job, course *run, void *state, passel_error *error) {
    return checkpoint_read(job->book, PART_STATE, job->vector, list_state,
                           &(standpoint){job, run, state}, error);
}

/* Its bound holds whatever the tolerance is now. */
static void take_proof(const drive *job, const class_record *record, course *run) {
    certificate proof = {record->objective, record->excess};
    best_offer(&run->best, proof);
    run->result.proof = proof;
    run->finished = resume_is_finished(job, job->vector);
    run->result.outcome = run->finished ? PASSEL_STALLED : PASSEL_LIMIT_REACHED;
    if (certificate_gap(proof) <= job->options->tolerance)
        run->result.outcome = PASSEL_CONVERGED;
}

/* Other ranks may centre the rows on other origins. */
static bool take_weights(const drive *job, const class_record *record) {
    const problem *task = job->task;
    const int64_t features = task->rows->column_count;
    double *weights = task->weights;
    if (!checkpoint_copy(job->book, PART_WEIGHTS, job->vector, weights, weight_bytes(task)))
        return false;
    if (origins_plain_intercept(&task->origins, weights, features) != record->plain_intercept) {
        weights[features] = record->plain_intercept;
        weights[features] = origins_centred_intercept(&task->origins, weights, features);
    }
    return true;
}

passel_status resume_course(const drive *job, course *run, bool *warm, passel_error *error) {
    problem *task = job->task;
    class_record record = record_of(job, job->vector);
    if (record.stage == STAGE_NEW || (task->stopped && record.stage != STAGE_FINISHED))
        return PASSEL_OK;
    if (record.epochs < 0 || !take_weights(job, &record))
        return checkpoint_refuse(job->book, error);
    *warm = true;
    run->result.epochs = record.epochs;
    if (has_fallen_back(job, &record))
        run->result.last_rule = job->chosen->fallback;
    run->pace.next_review = record.next_review;
    run->pace.gap_at_review = record.gap_at_review;
    /* Merged rows leave the end of the part unused. */
    saved_part duals = checkpoint_find(job->book, PART_DUALS, job->vector);
    run->resumed = run->has_duals = duals.bytes && duals.size >= dual_bytes(task);
    if (run->resumed)
        memcpy(task->dual, duals.bytes, dual_bytes(task));
    if (record.stage == STAGE_FINISHED)
        take_proof(job, &record, run);
    if (!run->resumed || !has_state(job))
        return PASSEL_OK;
    run->resumed = false;
    run->in_rule = record.stage == STAGE_IN_RULE;
    return run->in_rule ? PASSEL_OK : resume_rule(job, run, NULL, error);
}

/* After the weights. */
static bool note_record(const drive *job, const course *run, class_stage stage) {
    class_record *record = checkpoint_room(job->book, PART_RECORD, job->vector, sizeof *record);
    if (!record)
        return false;
    *record = (class_record){stage, run->result.epochs, .next_review = run->pace.next_review,
                             .gap_at_review = run->pace.gap_at_review};
    const double *weights = checkpoint_find(job->book, PART_WEIGHTS, job->vector).bytes;
    record->plain_intercept =
        origins_plain_intercept(&job->task->origins, weights, job->task->rows->column_count);
    snprintf(record->rule, sizeof record->rule, "%s", run->result.last_rule->name);
    if (stage == STAGE_FINISHED) {
        record->objective = run->result.proof.objective;
        record->excess = run->result.proof.excess;
        record->tolerance = job->options->tolerance;
    }
    checkpoint_drop(job->book, PART_STATE, job->vector);
    return job->book->changed = true;
}

/* The rules of Newton's kind keep part of each dual in its shift. */
static bool note_duals(const drive *job, const course *run) {
    const problem *task = job->task;
    double *duals = checkpoint_room(job->book, PART_DUALS, job->vector, dual_bytes(task));
    bool shifted = !run->result.last_rule->uses_replicas;
    for (int64_t i = 0; duals && i < task->rows->count; i++)
        duals[i] = shifted ? task->dual[i] + task->dual_shift[i] : task->dual[i];
    return duals != NULL;
}

/* The rule offers its weights to a copy, so that the run does not notice. */
static bool note_weights(const standpoint *at) {
    problem *task = at->job->task;
    double *own = task->weights;
    double *copy =
        checkpoint_room(at->job->book, PART_WEIGHTS, at->job->vector, weight_bytes(task));
    if (!copy)
        return false;
    const rule *current = at->run->result.last_rule;
    passel_traffic traffic = task->traffic;
    task->weights = memcpy(copy, own, weight_bytes(task));
    if (at->state && current->glance)
        current->glance(at->state);
    task->weights = own;
    task->traffic = traffic;
    return true;
}

static passel_status note_class(standpoint at, class_stage stage, bool exact, passel_error *error) {
    const drive *job = at.job;
    bool noted = note_weights(&at) && note_record(job, at.run, stage) && note_duals(job, at.run) &&
                 (!exact || checkpoint_write(job->book, PART_STATE, job->vector, list_state, &at));
    return noted ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

passel_status resume_note(const drive *job, course *run, bool waiting, passel_error *error) {
    return job->book ? note_class((standpoint){job, run}, STAGE_WAITING, waiting, error)
                     : PASSEL_OK;
}

/* A repeatable run cannot go on from an epoch that was cut, so it falls back on its last save. */
pause_plan resume_plan_pause(const drive *job, int classes, bool limited) {
    const problem *task = job->task;
    checkpoint *book = job->book;
    if (!book)
        return (pause_plan){0};
    book->sealed |= task->cut && task->stopped && job->options->deterministic;
    int64_t bytes = 2L * classes * (weight_bytes(task) + dual_bytes(task));
    bool saves = task->stopped || checkpoint_is_due(book, bytes);
    return (pause_plan){(saves || limited) && !book->sealed, saves, clock_seconds()};
}

passel_status resume_end_pause(const drive *job, pause_plan pause, passel_error *error) {
    if (pause.saves && checkpoint_save(job->book, drive_passes(job->task), pause.began, error))
        return error->status;
    return job->task->stopped && job->options->stop_interrupts ? FAIL_INTERRUPTED(error)
                                                               : PASSEL_OK;
}

passel_status resume_pause(const drive *job, course *run, void *state, passel_error *error) {
    pause_plan pause = resume_plan_pause(job, 1, run->limited);
    bool flows = run->result.last_rule->uses_replicas && plan_flows(&job->chosen->seating);
    if (pause.notes &&
        note_class((standpoint){job, run, state}, STAGE_IN_RULE, !flows && !job->task->cut, error))
        return error->status;
    return resume_end_pause(job, pause, error);
}

/* Many classes that each wait for more time must not outgrow the memory. */
static void park(const drive *job, const course *run) {
    checkpoint *book = job->book;
    book->limited = true;
    book->unfinished |= job->task->stopped || !drive_is_out_of_epochs(job, run->result.epochs);
    int64_t allowed = PARKED_BYTES + problem_spare_bytes(job->task);
    for (part_kind kind = PART_WAVE; job->vector > 0 && kind >= PART_DUALS; kind--)
        if (ranks_any(book->ranks, book->owned_bytes > allowed))
            checkpoint_drop(book, kind, job->vector);
}

/* The certificate that a limit has called for is not one that an unbroken run would have had, so
 * even its success does not finish a class. Only a lone vector keeps its duals, for a later run to
 * a smaller tolerance. */
passel_status resume_note_end(const drive *job, course *run, passel_error *error) {
    checkpoint *book = job->book;
    problem *task = job->task;
    if (!book)
        return PASSEL_OK;
    if (!run->finished && (run->limited || task->stopped)) {
        park(job, run);
        return PASSEL_OK;
    }
    best_restore(&run->best);
    bool alone = job->model->vector_count == 1;
    bool noted =
        checkpoint_lend(book, PART_WEIGHTS, job->vector, task->weights, weight_bytes(task));
    if (noted && !run->finished)
        noted = note_record(job, run, STAGE_FINISHED) && (!alone || note_duals(job, run));
    if (!alone)
        checkpoint_drop(book, PART_DUALS, job->vector);
    run->finished = true;
    return noted ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

passel_status resume_end_fit(const drive *job, passel_error *error) {
    checkpoint *book = job->book;
    if (!book)
        return PASSEL_OK;
    book->passes += drive_passes(job->task);
    if (book->searching && !book->unfinished)
        return PASSEL_OK;
    return book->limited ? checkpoint_save(book, 0, clock_seconds(), error)
                         : checkpoint_save_finished(book, error);
}
