/* What the driver asks of a rule. */
#ifndef PASSEL_ENGINE_RULE_H
#define PASSEL_ENGINE_RULE_H

#include "engine/loans.h"
#include "engine/schedule.h"
#include "solvers/sample.h"
#include "solvers/sweep.h"

typedef struct {
    problem *task;
    sweeper *sweep;
    const plan *seating;
    row_scale scale;
    double step; /* the user's, or 0 */
    batch_record *record;
    loan_book *loans;
    bool warm;        /* the problem holds weights to start from, with their products */
    bool has_duals;   /* and the duals that gave those weights */
    int64_t age;      /* the epochs that led to them, in runs that this one resumes */
    bool last_resort; /* no other rule takes over if this one stalls */
} rule_setting;

typedef struct {
    double gap; /* relative; what a certificate would likely say now. Starts as the last one's */
    bool stalled;
    /* For a rule whose agents wait only for their neighbours. It is told how many further epochs
     * they may begin, and tells how many they may have. Nothing is offered until that is 0. */
    int64_t most_ahead, ahead;
} epoch_outcome;

typedef struct {
    const char *name;
    bool uses_replicas;
    size_t state_size; /* the state starts zeroed */
    passel_status (*start)(void *state, const rule_setting *setting, passel_error *error);
    passel_status (*epoch)(void *state, epoch_outcome *outcome, passel_error *error);
    /* Puts the weights and the dual point in the problem. NULL if they always are. */
    void (*offer)(void *state);
    /* Called when a certificate came out far worse than foretold. May be NULL. */
    void (*repair)(void *state);
    /* Called even if `start` failed. */
    void (*stop)(void *state);
    /* Its objective can rise, and it foretells no gap. The driver then keeps its best weights. */
    bool wanders;
    /* Lists all that it carries from one epoch to the next, for a checkpoint, but the problem's
     * `dual`. Reading follows a cold start. Not called in a flow. */
    ledger_list *keep;
    /* Puts the weights in the problem as `offer` does, and changes nothing else. */
    void (*glance)(void *state);
} rule;

extern const rule RULE_ADMM, RULE_DUAL, RULE_NEWTON, RULE_PROXIMAL, RULE_SGD;

/* Tells when a falling figure has stopped falling. Starts as {0}. */
typedef struct {
    double mark;
    int64_t waited;
} stall_watch;

/* The epochs since `figure` last fell below `share` of its mark. */
static inline int64_t stall_wait(stall_watch *watch, double figure, double share) {
    if (figure > 0 && (watch->mark == 0 || figure < share * watch->mark))
        *watch = (stall_watch){.mark = figure};
    else
        watch->waited++;
    return watch->waited;
}

/* The same for a rule whose epochs are Newton steps. Starts as {0}. */
typedef struct {
    stall_watch objective, gap;
} step_watch;

/* A row with a huge value blocks its feature until its curvature has died away, by a factor of e a
 * step, and meanwhile nothing else shows progress. float32's range takes 180 such steps. */
enum { STEP_PATIENCE = 10, STEP_PATIENCE_WHILE_ROWS_MOVE = 400 };

/* The hinge's rows can reach their kinks one a step, and each move of the centres (smoothing.h) may
 * raise the objective. */
enum { STEP_PATIENCE_AT_KINKS = 60 };

static inline bool steps_stalled(step_watch *watch, loss_kind loss, double objective, double gap,
                                 bool rows_move) {
    int64_t waited = min_of(stall_wait(&watch->objective, objective, 1 - 1e-11),
                            stall_wait(&watch->gap, gap + 1e-15, 0.5));
    int patience = loss == LOSS_HINGE ? STEP_PATIENCE_AT_KINKS : STEP_PATIENCE;
    return waited >= (rows_move ? STEP_PATIENCE_WHILE_ROWS_MOVE : patience);
}

#endif
