/* With an intercept, a fit may count a column or a regression's labels from any origin: only the
 * intercept changes. A fit does so where values lie close together far from 0, as timestamps do,
 * which then train like any others. Its intercepts are those of the centred rows meanwhile. */
#ifndef PASSEL_SOLVERS_ORIGIN_H
#define PASSEL_SOLVERS_ORIGIN_H

#include "base/rows.h"

#include <stdbool.h>

/* {0} if nothing is centred. */
typedef struct {
    int64_t count;
    const uint32_t *column; /* ascending */
    const double *value;
    double label;
} origins;

static inline bool origins_exist(const origins *from) {
    return from->count > 0 || from->label != 0;
}

/* `weights` has `features` entries and then an intercept. These give the other kind of intercept.
 */
double origins_centred_intercept(const origins *from, const double *weights, int64_t features);
double origins_plain_intercept(const origins *from, const double *weights, int64_t features);
/* Moves a centred intercept to the nearest that a model can hold, so that what is proven of it is
 * true of the model. */
void origins_round_intercept(const origins *from, double *weights, int64_t features);

#endif
