/* The one training loop: epochs of a rule, a certificate when one is likely to succeed. */
#ifndef PASSEL_ENGINE_DRIVER_H
#define PASSEL_ENGINE_DRIVER_H

#include "engine/best.h"
#include "engine/dual_trail.h"
#include "engine/method.h"
#include "engine/pacing.h"
#include "resume/checkpoint.h"

typedef struct {
    const passel_options *options;
    problem *task;
    sweeper *sweep;
    const method *chosen;
    double start_time;
    double label;
    passel_model *model;
    batch_record *record;
    loan_book *loans;
    dual_trail *trail; /* NULL unless the fit is one of a path */
    checkpoint *book;  /* may be NULL */
    int64_t vector;    /* of the model, that the problem is turned to */
} drive;

typedef struct {
    certificate proof;
    passel_outcome outcome;
    int64_t epochs;
    const rule *last_rule;
} drive_result;

double drive_passes(const problem *task);
bool drive_is_out_of_epochs(const drive *job, int64_t epochs);
/* Solves the problem for the class that it is set to, and leaves the weights in it. With `warm` it
 * starts from those that are there, if they beat none. */
passel_status drive_class(const drive *job, bool warm, drive_result *result, passel_error *error);

/* One class on its way. The functions below are the steps of drive_class, for a caller that runs
 * the epochs of several classes at once. Each needs the problem turned to the class. */
typedef struct {
    drive_result result;
    best_so_far best;
    pacing pace;
    double epoch_budget;   /* as in `method` */
    epoch_outcome outcome; /* of the last epoch */
    bool limited;          /* that epoch reached a limit of the user's */
    bool surprised;        /* its certificate came out far worse than foretold */
    bool has_duals;        /* the problem holds the duals of its weights */
    /* From a checkpoint: see resume.h. */
    bool finished; /* there is nothing left to do */
    bool resumed;  /* the weights and duals are a run's own, and need no trial */
    bool in_rule;  /* the rule's exact state is there to be read */
} course;

/* For a cold start. */
rule_setting drive_setting(const drive *job);
course course_start(const drive *job);
/* Takes the problem's weights, with their products, as a start. Returns to none if those are
 * better.
 */
passel_status course_warm_up(const drive *job, course *run, passel_error *error);
void course_count_epoch(const drive *job, course *run, epoch_outcome outcome);
/* After that: sets `limited`, and returns whether a certificate is due. */
bool course_wants_proof(const drive *job, course *run);
/* Tells the epoch's progress, with its certificate or NULL. Returns whether the rule is done. */
bool course_review(const drive *job, course *run, const certificate *latest);
/* Runs the method's rules from where the class stands, unless it has stalled under the first,
 * and notes its end in the checkpoint. */
passel_status course_go_on(const drive *job, course *run, bool warm, passel_error *error);
/* Leaves the best weights in the problem. Called even after a failure. */
drive_result course_finish(course *run);

#endif
