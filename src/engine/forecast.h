/* Which rule will be quicker, by a model of their costs. */
#ifndef PASSEL_ENGINE_FORECAST_H
#define PASSEL_ENGINE_FORECAST_H

#include "engine/plan.h"
#include "solvers/sample.h"

typedef struct {
    bool newton_first;
    double epoch_budget; /* the dual epochs after which Newton's method is the better bet */
} rule_forecast;

passel_status forecast_rules(problem *task, row_scale scale, const plan *seating,
                             rule_forecast *forecast, passel_error *error);

#endif
