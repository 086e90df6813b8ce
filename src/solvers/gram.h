/* The weighted Gram matrix of a few columns, estimated from a sample of the rows. */
#ifndef PASSEL_SOLVERS_GRAM_H
#define PASSEL_SOLVERS_GRAM_H

#include "solvers/basis.h"
#include "solvers/problem.h"

typedef struct {
    problem *task;
    const int32_t *slot; /* each feature's place among the `order` columns, ascending, or -1 */
    int order;
    const double *row_weight;
    double total_weight;
    double cost; /* to spend, in nanoseconds of one core */
    uint64_t stream_name;
    bool wants_exact;    /* take every row if the cost allows, though a sample would do */
    bool exact;          /* set by gram_estimate: the sample had every row */
    column_basis *basis; /* set by gram_estimate: the matrix is in this one */
} gram_request;

/* Puts the estimate of sum(row_weight x x') in the lower triangle of `matrix`, stored by columns.
 * It starts as zeros. */
passel_status gram_estimate(gram_request *request, double *matrix, passel_error *error);

#endif
