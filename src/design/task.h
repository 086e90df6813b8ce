/* One graph and cost model being designed for: what every strategy shares. In this folder a
 * function that returns bool and says nothing else returns false when memory runs out, or after an
 * interrupt. */
#ifndef PASSEL_DESIGN_TASK_H
#define PASSEL_DESIGN_TASK_H

#include "base/interrupt.h"
#include "design/graph.h"
#include "design/mixing.h"

typedef struct {
    arena memory; /* holds every candidate and mixture made for the task */
    const passel_graph *graph;
    int nodes;
    cost_model model;
    double budget; /* a fraction, or 0 to search */
    random_stream random;
    double idle_cost;
    mixing_candidate everything; /* every link, with weight 1 */
    double *scratch;             /* MEASURE_MATRICES matrices */
    int *colour_table;
    interrupt *watch; /* NULL unless set after task_open */
} design_task;

/* Release `memory` afterwards, whatever the result. */
bool task_open(design_task *task, const passel_graph *graph, cost_model model, double budget,
               uint64_t seed);

/* A candidate, with probability 1, of the links whose weight is above 0. Their `matching` is kept
 * if `coloured` and no fewer matchings are found. */
bool task_candidate(design_task *task, const mixing_link *links, int count, bool coloured,
                    mixing_candidate *candidate);

/* Gives the candidate its own copy of its links, which it can then change. */
bool task_own_links(design_task *task, mixing_candidate *candidate);

/* A measured mixture of the candidates whose probability is above 0. They share their links. */
bool task_mixture(design_task *task, mixing_strategy strategy, const mixing_candidate *candidates,
                  int count, mixture *mix);

/* What every link adds to the idle cost. A budget is a fraction of this. */
static inline double task_cost_range(const design_task *task) {
    return task->everything.cost - task->idle_cost;
}

static inline double task_fraction(const design_task *task, double cost) {
    return (cost - task->idle_cost) / task_cost_range(task);
}

/* Whether a round of this cost is within the budget, rounding aside. */
static inline bool task_affords(const design_task *task, double cost) {
    double allowed = task->idle_cost + task->budget * task_cost_range(task);
    return task->budget == 0 || cost <= allowed * (1 + 1e-13);
}

/* What stands for a strategy that has no converging design within the budget. */
mixture task_no_mixture(const design_task *task, mixing_strategy strategy);

/* Replaces `best` if `other` is within the budget and better, keeping its strategy. With a set
 * budget, better means a lower rho; otherwise a lower cost * K(rho). */
void task_keep_better(const design_task *task, mixture *best, const mixture *other);

#endif
