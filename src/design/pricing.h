/* Inventing a candidate: a local search for the links and weights with the highest profit
 * <Z, 2 L - L L> - price * cost. On fixed links that is nonnegative least squares. */
#ifndef PASSEL_DESIGN_PRICING_H
#define PASSEL_DESIGN_PRICING_H

#include "design/task.h"

typedef struct {
    design_task *task;
    int m, link_count;
    double price;
    double *dual;       /* Z, with a ridge */
    double *residual;   /* Z W */
    double *stretch;    /* b' Z b, by link */
    double *gain;       /* by link */
    mixing_link *links; /* every link of the graph, with the weight under trial */
    int64_t *order;     /* of the links in a sweep */
    int *chosen;        /* scratch, by link */
} pricer;

bool pricer_open(pricer *search, design_task *task);
/* `gap` is 1 - rho for the mixture that the dual belongs to, and sets the scale of the ridge. */
void pricer_set_dual(pricer *search, const double *dual, double gap, double price);
/* Searches from `start`, or from no link if that is NULL. The result has |W| <= 1. */
bool pricer_invent(pricer *search, const mixing_candidate *start, mixing_candidate *candidate);

#endif
