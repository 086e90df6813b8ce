/* The map x -> A(x) of an sdp_problem, for links and for general terms. */
#ifndef PASSEL_DESIGN_SDP_TERMS_H
#define PASSEL_DESIGN_SDP_TERMS_H

#include "design/sdp.h"

/* a += sign * A(x), for symmetric a. */
void terms_add(const sdp_problem *problem, double *a, double sign, const double *x);
/* sums[j] += sign * <A_j, a>, for symmetric a. */
void terms_add_adjoint(const sdp_problem *problem, double *sums, double sign, const double *a);

/* One inequality's dual matrix Z and slack S, as the Schur complement needs them. */
typedef struct {
    double *z, *z_factor;           /* Z = F F' */
    double *s_inverse, *s_whitener; /* the inverse of S is W' W */
} block_scaling;

/* How many values terms_add_schur needs in `work`. */
int64_t terms_work_size(const sdp_problem *problem);
/* Adds tr(A_j Z A_k S^-1) to the lower triangle of `schur`, whose order is count + 1. */
void terms_add_schur(const sdp_problem *problem, double *schur, const block_scaling *scaling,
                     double *work);

#endif
