/* Lending rows between ranks, without which the dual rule stalls: see deal.h.
 *
 * A third of a rank's rows, in stripes, are copied to the other ranks once. Every second epoch
 * each two ranks work on each other's stripes in place of their own, and only the rows' duals
 * travel. Those rows carry off what the ranks' other rows disagree on. */
#ifndef PASSEL_ENGINE_LOANS_H
#define PASSEL_ENGINE_LOANS_H

#include "solvers/dual_ascent.h"

/* Starts as {0}, and serves every class of a run. It lives in the problem's memory. */
typedef struct {
    int stripe_count;
    int64_t pitch; /* stripe k starts at row k * pitch */
    struct stripe *stripes;
    passel_transfer *transfers;
    sparse_rows rows; /* the other ranks' */
    problem guests;
    ascent_epoch state; /* for its arrays by row alone */
} loan_book;

/* By all ranks together, after an epoch in which every row was at home. */
passel_status loans_leave(loan_book *book, problem *task, const ascent_epoch *home,
                          passel_error *error);
/* By all ranks together. */
void loans_return(loan_book *book, const problem *task, const ascent_epoch *home);
/* dual_ascend between those two calls, with the guests in place of the rows on loan. */
void loans_ascend(const loan_book *book, const ascent_epoch *home, float *view, const span *blocks,
                  int count, tally *found);

#endif
