/* A growing set of candidates, each with its contraction G = I - W W = 2 L - L L. A mixture has
 * rho = 1 - lambda_2(sum of p_j G_j). */
#ifndef PASSEL_DESIGN_POOL_H
#define PASSEL_DESIGN_POOL_H

#include "design/laplacian.h"
#include "design/task.h"

typedef struct {
    mixing_candidate candidate;
    sparse_symmetric contraction;
    /* The state of the active-set method in master.c. */
    bool active;
    int times_dropped;
    double profit;
} pool_entry;

/* Starts as {0}. The task owns its memory. */
typedef struct {
    int count, capacity;
    pool_entry *entries;
} candidate_pool;

/* <dual, G> - price * (what the candidate adds to the idle cost). */
double pool_profit_of(design_task *task, const mixing_candidate *candidate, const double *dual,
                      double price);
/* Adds an inactive entry that shares the candidate's links. */
bool pool_add(design_task *task, candidate_pool *pool, const mixing_candidate *candidate);

#endif
