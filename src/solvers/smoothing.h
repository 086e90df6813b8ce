/* The hinge for rules that need curvature: the method of multipliers. Each row's dual is tied to a
 * centre, which rounds off the kink. A rule minimises the problem's `smooth` losses, and whenever
 * it has nearly done so the centres move to its duals. The minima then tend to the hinge's. For the
 * other losses `smooth` is `losses`, and these calls do nothing. */
#ifndef PASSEL_SOLVERS_SMOOTHING_H
#define PASSEL_SOLVERS_SMOOTHING_H

#include "solvers/problem.h"

/* Centres on the problem's duals. */
void smoothing_start(problem *task);
/* After a step that left products and duals in the problem. `row_gaps` and `feature_gap` are the
 * parts of the smooth problem's gap, not relative, and `objective` is its objective. Returns the
 * true problem's relative gap. If it moves the centres it also renews `objective`. */
double smoothing_review(problem *task, double row_gaps, double feature_gap, double *objective);

#endif
