/* SDP (19): the probabilities over a pool that minimise rho within a budget. Few candidates get
 * any, so it is solved on an active set, and the dual prices the rest. The idle candidate is
 * implicit: it takes the probability that is left. Here a cost is what a round adds to idling. */
#ifndef PASSEL_DESIGN_MASTER_H
#define PASSEL_DESIGN_MASTER_H

#include "design/pool.h"

#include <math.h>

typedef struct {
    design_task *task;
    candidate_pool pool;
    /* Of the latest solve: */
    mixture mix;
    double allowance;     /* the budget, as a cost */
    double busy;          /* the probability of not idling */
    double gap;           /* 1 - rho */
    double *dual;         /* Z: positive semidefinite, centred, of trace 1 */
    double price;         /* of a unit of cost; a candidate's profit is <Z, G> - price * cost */
    double active_profit; /* the highest, and at least idling's 0 */
    /* Of the latest revision: the highest profit in the pool, at this dual and price. */
    double pool_profit, *pool_dual, pool_price;
    double
        pool_yield; /* the price at which no entry has a profit: a better bound for idle designs */
    double flops_left; /* each solve spends some; master_solve stops revising at 0 */
} master_problem;

bool master_open(master_problem *master, design_task *task);

/* Solves over the active entries, of which there must be one. */
bool master_solve_active(master_problem *master, double allowance, double tolerance);
/* Prices the whole pool by the latest dual, sets mix.rho_bound, and revises the active set. */
bool master_revise(master_problem *master);
/* Alternates the two until the bound over the whole pool is within `tolerance` of the gap. */
bool master_solve(master_problem *master, double allowance, double tolerance);

/* No mixture of the pool has a larger gap within `allowance`, whichever budget was solved for. */
static inline double master_gap_bound(const master_problem *master, double allowance) {
    return fmin(master->pool_profit + master->pool_price * allowance,
                master->pool_yield * allowance);
}

/* Sets mix->rho_bound, for the pool and the mixture's own candidates at its budget. */
void master_certify(master_problem *master, mixture *mix);

/* Algorithm 3 on the pool: replaces `best` by the optimum at the task's budget or, without one, at
 * the budget with the lowest cost * K(rho). */
bool master_search(master_problem *master, mixture *best);

#endif
