/* Which rule will be quicker, by a model of their costs. */
#ifndef PASSEL_ENGINE_FORECAST_H
#define PASSEL_ENGINE_FORECAST_H

#include "engine/plan.h"
#include "solvers/sample.h"

typedef struct {
    bool newton_first;
    double epoch_budget; /* the dual epochs after which Newton's method is the better bet */
    /* For one class, in nanoseconds summed over the workers. The epoch is one in which no row
     * rests. */
    double epoch_cost, dual_cost, newton_cost;
    double busy_workers; /* under the dual rule, in effect */
    double patience;     /* the multiple of newton_cost that the dual rule may spend */
} rule_forecast;

double forecast_stiffness(const problem *task, row_scale scale);
/* Of the dual rule, with this many copies of the weights that move at once. */
double forecast_epochs(const problem *task, row_scale scale, int movers);

passel_status forecast_rules(problem *task, row_scale scale, const plan *seating,
                             rule_forecast *forecast, passel_error *error);

#endif
