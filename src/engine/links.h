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
/* The rounds that the dual rule needs in an epoch under this design, or under none. */
int links_rounds_to_agree(const passel_design *design);

#endif
