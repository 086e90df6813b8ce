/* The designs that give every link one weight: Vanilla, Periodic and MATCHA. */
#ifndef PASSEL_DESIGN_BASELINES_H
#define PASSEL_DESIGN_BASELINES_H

#include "design/sdp.h"
#include "design/task.h"

/* Every link in every round, whatever the budget. */
bool design_vanilla(design_task *task, mixture *mix);
/* `vanilla` with the budget as its probability, and otherwise no link. */
bool design_periodic(design_task *task, const mixture *vanilla, mixture *mix);
bool design_matcha(design_task *task, mixture *mix);

/* MATCHA's first step: the probabilities, in answer->x, that maximise lambda_2 of the expected
 * Laplacian. The matchings' weights are 1, and `budget` limits what they add to the idle cost. */
bool matcha_probabilities(design_task *task, const mixing_candidate *matchings, int count,
                          double budget, double tolerance, sdp_answer *answer);
/* Its second step: the common weight that minimises rho, for matchings whose weights are 1. */
double matcha_weight(design_task *task, const mixing_candidate *matchings, int count);

#endif
