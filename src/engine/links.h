/* Chooses how a plan's agents exchange, and designs their mixing if it is sampled. */
#ifndef PASSEL_ENGINE_LINKS_H
#define PASSEL_ENGINE_LINKS_H

#include "engine/plan.h"
#include "solvers/problem.h"

/* Refuses mixing options that contradict each other, or a design for another number of agents. */
passel_status links_check(const passel_options *options, bool sampled, int agents,
                          passel_error *error);
/* A design that is made here goes to `*made`, for the caller to free. */
passel_status links_sample(problem *task, const passel_options *options, plan *seating,
                           passel_design **made, passel_error *error);
/* The dense or the sparse one, whichever suits the data. */
void links_all_reduce(const problem *task, plan *seating);

/* Replaces the plan's all-reduce where sampled mixing should move less, by distance. */
passel_status links_sample_if_cheaper(plan *seating, passel_design **made, passel_error *error);
/* The rounds in an epoch of the dual rule: the user's, or enough for the agents to agree. */
int links_dual_rounds(const plan *seating);
/* Whether those rounds leave so little disagreement that momentum may follow the mixed weights. */
bool links_keep_agents_close(const plan *seating);

/* Refuses a graph or delays that cannot be had, or that the other options would leave unused. */
passel_status links_check_neighbours(const passel_options *options, int agents,
                                     passel_error *error);
passel_status links_join_neighbours(problem *task, const passel_options *options, plan *seating,
                                    passel_error *error);

#endif
