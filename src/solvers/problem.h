/* One problem of two classes or of regression, with the primal and dual points that rules improve
 * and the certificate judges. A vector over features has one more entry at its end, for the
 * intercept. Across ranks each has some of the rows, perhaps none, and all hold the same vectors
 * over features: see ranks.h. */
#ifndef PASSEL_SOLVERS_PROBLEM_H
#define PASSEL_SOLVERS_PROBLEM_H

#include "base/arena.h"
#include "base/halt.h"
#include "base/ledger.h"
#include "base/numbers.h"
#include "numa/team.h"
#include "ranks/leaders.h"
#include "solvers/kernels.h"
#include "solvers/loss.h"
#include "solvers/origin.h"
#include "solvers/row_masks.h"

enum { TALLY_SIZE = 8 };

/* A worker's partial sums, on a cache line of their own. */
typedef struct tally {
    double sum[TALLY_SIZE];
} tally;

static inline void tally_add(tally *total, const tally *part) {
    for (int k = 0; k < TALLY_SIZE; k++)
        total->sum[k] += part->sum[k];
}

typedef struct {
    const sparse_rows *rows;
    const kernel_set *kernels;
    const team *workers;
    rank_set *ranks; /* NULL when all the rows are here */
    all_reduce_kind all_reduce;
    bool through_leaders; /* long sums cross between hosts once for each host */
    loss_kind loss;
    double c, l1_ratio;
    const double *row_weight; /* NULL when all are 1 */
    bool intercept;
    origins origins;
    double tolerance;
    halt *stop;   /* may be NULL */
    bool stopped; /* the caller has asked for that, on some rank */
    bool cut;     /* the last epoch was, on some rank: see halt.h */
    uint64_t seed;

    int64_t all_rows, all_nonzeros; /* of all ranks */
    int domain_count;               /* those that have workers */
    double mean_link_cost;
    int64_t *first_row; /* worker k's own rows start here; the shares have like work */
    int8_t *sign;
    row_losses losses;
    row_losses smooth; /* see smoothing.h */
    double *smooth_target;
    int steps_at_centre;
    double total_weight, typical_weight;   /* the second is the mean weight, itself weighted */
    double base_intercept, base_objective; /* the best with all weights 0 */
    double *squared_norm;
    bool norms_known;
    row_masks masks;

    double *weights;
    double *product; /* w.x + b for each row, as of the last sweep that asked for it */
    /* dual + dual_shift is a row's dual variable times its sign and its weight. Where values are
     * huge, one float64 cannot place it finely enough. */
    double *dual, *dual_shift;

    double visits;          /* nonzeros visited so far, by all ranks */
    passel_traffic traffic; /* see problem_traffic */
    int64_t rounds_run;
    double seconds_in_rounds;
    tally *tallies;
    arena memory;
} problem;

/* Completes a problem whose rows and workers are set. Moves each worker's rows to its domain. */
passel_status problem_start(problem *task, passel_error *error);
/* Starts on `positive` against the other labels, or for regression on the labels themselves, with
 * `weights` all 0. */
void problem_set_class(problem *task, const double *label, double positive, double *weights);

/* What differs between the classes of a problem, so that several can be under way. */
typedef struct {
    int8_t *sign;
    double *weights, *product, *dual, *dual_shift;
    double base_intercept, base_objective;
} problem_class;

problem_class problem_class_of(const problem *task);
void problem_turn_to(problem *task, const problem_class *posed);

void problem_measure_norms(problem *task);
/* Gives every rank the weights of the first if they differ, as unlike maths libraries might make
 * them. */
void problem_unify_weights(problem *task);
void problem_clear_shifts(problem *task);
/* C times the rows' losses at `product`. */
double problem_loss(const problem *task, const row_losses *losses);
double problem_penalty(const problem *task);
/* A guess at a row's curvature, with its weight, before any has been seen. */
double problem_typical_curvature(const problem *task);
/* Whether the deadline has passed or the caller has asked to stop, on any rank. */
bool problem_must_stop(problem *task);
/* The same within a solver's step, which a patient halt lets run until it is cut. */
bool problem_must_end_step(problem *task);
/* Lists what the rules of Newton's kind keep in the problem between steps. */
void problem_keep(problem *task, ledger *notes);
/* Bytes that optional copies may take without the process outgrowing its memory bound. */
int64_t problem_spare_bytes(const problem *task);

/* By all ranks together: the traffic inside each, and what they have sent each other. */
passel_traffic problem_traffic(const problem *task);
/* By all ranks together, each with the nonzeros that it visited. */
void problem_count_visits(problem *task, double own);
void problem_count_traffic(problem *task, int64_t bytes, double link_cost);
/* Counts the traffic of `copies` arrays that the workers of all domains add up in slices. */
void problem_count_reduction(problem *task, int64_t copies, int64_t bytes);
/* Counts the traffic of an array, written in slices, that every domain reads whole. */
void problem_count_broadcast(problem *task, int64_t bytes);

/* A rank's share on average. Costs are reckoned from these, so that all ranks choose alike. */
static inline double problem_mean_rows(const problem *task) {
    return (double)task->all_rows / ranks_count(task->ranks);
}

static inline double problem_mean_nonzeros(const problem *task) {
    return (double)task->all_nonzeros / ranks_count(task->ranks);
}

static inline void problem_sum_over_ranks(const problem *task, void *values, int64_t count,
                                          number_kind kind) {
    number_array array = {values, count, kind};
    if (task->through_leaders)
        leaders_all_reduce(task->ranks, task->all_reduce, array);
    else
        all_reduce(task->ranks, (rank_group){0}, task->all_reduce, array);
}

static inline span problem_rows_of(const problem *task, int worker) {
    return (span){task->first_row[worker], task->first_row[worker + 1]};
}

/* A parallel loop that returns the total of its workers' tallies, added in a fixed order. */
typedef tally loop_body(void *context, span part);
/* Over the rows of all ranks. */
tally for_rows(const problem *task, loop_body *body, void *context);
/* Over the features, without the intercept. */
tally for_features(const problem *task, loop_body *body, void *context);
/* Over the features, and the intercept if there is one. */
tally for_weights(const problem *task, loop_body *body, void *context);
/* Of this rank's workers. */
tally problem_total(const problem *task);
/* Of all ranks' workers, for tallies of rows. */
tally problem_rows_total(const problem *task);
/* Likewise, of tally entry `first` and, as its rounding error, the entry after it. */
double problem_compensated_total(const problem *task, int first);

#endif
