/* Runs the strategies, which build on each other in the order of mixing_strategy. */
#ifndef PASSEL_DESIGN_STRATEGY_H
#define PASSEL_DESIGN_STRATEGY_H

#include "base/interrupt.h"
#include "design/graph.h"
#include "design/mixing.h"

typedef struct {
    mixing_strategy strategy;
    cost_model model;
    double budget; /* a fraction, or 0 to search */
    uint64_t seed;
    bool compare; /* with every earlier strategy */
    bool quick;   /* as mixing_design_quickly describes */
    interrupt watch;
} design_request;

passel_status design_check_budget(double budget, passel_error *error);
/* The graph is connected. */
passel_status design_for_graph(const passel_graph *graph, const design_request *request,
                               passel_design **design, passel_error *error);

#endif
