/* One float64 pass over the rows: products with a vector, a weighted sum of the rows, or both.
 * The rows count as having a last feature of 1, for the intercept. Those that the problem weighs 0
 * are passed over. */
#ifndef PASSEL_SOLVERS_SWEEP_H
#define PASSEL_SOLVERS_SWEEP_H

#include "solvers/compensated.h"
#include "solvers/problem.h"

typedef struct {
    const double *vector; /* to multiply each row with, or NULL */
    double *product;      /* receives those products */
    /* Each row's weight in the sum, or NULL for no sum. */
    const double *weight;
    const double *weight_shift; /* added to `weight`, or NULL */
    /* Also weigh each row by its product. A row of weight 0 is then passed over altogether. */
    bool times_product;
    bool squares;     /* sum the squares of the values */
    bool pattern;     /* take every value for 1 in the sum */
    bool compensated; /* needs sweep_allow_compensated */
    /* Lets a sum come out as 0 where the weight is 0 and C times the sum is below half the L1
     * ratio. Such a feature stays out of the model, so ranks need not send its sum to all. */
    bool sifted;
} sweep_job;

/* Workers add into private copies of the sum as far as memory allows. Those that share a copy
 * each take a range of its columns. */
typedef struct {
    problem *task;
    double *total; /* the last job's sum over all ranks; callers may overwrite it */
    int copy_count;
    double **copy, **copy_error;
    compensated *exact_total; /* how a compensated sum crosses the ranks */
    uint32_t *column_cuts;    /* SWEEP_CUTS + 1 columns that cut the nonzeros into like parts */
    bool used;
} sweeper;

/* The copies that memory allows: at least 1, and at most one for each worker. */
int sweep_affordable_copies(const problem *task);
/* The workers that add into each of those copies. */
int sweep_sharers(const problem *task);
passel_status sweep_start(sweeper *sweep, problem *task, int copies, passel_error *error);
passel_status sweep_allow_compensated(sweeper *sweep, passel_error *error);
void sweep_run(sweeper *sweep, sweep_job job);

/* Which of `groups` near-equal runs of workers holds `worker`, and that run. */
int sweep_group_of(int worker, int workers, int groups, span *members);

#endif
