/* The one semidefinite program behind every design:
 *
 *     maximise    gap
 *     subject to  gap * I <= A(x) + lift * J
 *                 gap * I <= 2 I - A(x)          if `two_sided`
 *                 rows x <= 1,  0 <= x <= 1
 *
 * where A(x) is the sum of x_j A_j, and every A_j has the all-ones vector in its null space. With
 * `lift` above any possible gap, the first line says that gap <= lambda_2(A(x)). */
#ifndef PASSEL_DESIGN_SDP_H
#define PASSEL_DESIGN_SDP_H

#include "base/interrupt.h"
#include "design/laplacian.h"

enum { SDP_MAX_ROWS = 2 };

typedef struct {
    int order; /* of the matrices */
    int count; /* of variables, at least 1 */
    /* Give one: A_j is b b' for links[j], whose weight is ignored, or it is terms[j]. */
    const mixing_link *links;
    const sparse_symmetric *terms;
    double lift;
    bool two_sided;
    int row_count;
    const double *rows[SDP_MAX_ROWS]; /* nonnegative */
    double tolerance;                 /* on bound - gap, relative to the gap */
    interrupt *watch;                 /* or NULL */
} sdp_problem;

typedef struct {
    double *x;    /* the caller's, for `count` values; always feasible */
    double *dual; /* the caller's, for the first inequality's dual matrix; or NULL */
    double row_prices[SDP_MAX_ROWS];
    double gap;   /* that x attains, at least */
    double bound; /* that no x exceeds, by weak duality */
    double flops; /* a rough count, for limits on effort that do not depend on a clock */
} sdp_answer;

/* False without memory, or if interrupted. If rounding ends progress short of the tolerance, the
 * bound shows it. */
bool sdp_solve(const sdp_problem *problem, sdp_answer *answer);

#endif
