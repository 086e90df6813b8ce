/* The proof of accuracy: weak duality in float64, with a bound on its own rounding. */
#ifndef PASSEL_SOLVERS_CERTIFICATE_H
#define PASSEL_SOLVERS_CERTIFICATE_H

#include "solvers/sweep.h"

typedef struct {
    double objective;
    double excess; /* objective - optimum is at most this */
} certificate;

static inline double certificate_gap(certificate proof) {
    return proof.objective == 0 ? 0 : proof.excess / proof.objective;
}

/* Judges the problem's weights by its dual point, which may be any point of the box. Changes
 * `dual_shift` and `product`. */
passel_status certify(sweeper *sweep, certificate *proof, passel_error *error);

/* The steps of `certify` before and after its sweep, for a caller that shares that among classes.
 * It must set `product`, and leave in the sweeper the rows' sum by dual + dual_shift. */
typedef struct {
    sweeper *sweep;
    problem *task;
    bool compensate; /* the sum must be a compensated one */
    int heavy_sign;
    double shrink;   /* the share of the heavier class's duals to take off */
    double leftover; /* and the share that rounding may have left */
    double dual_mass, weight_norm;
    double margin_scale; /* a change of this much matters to a row */
    double scale;        /* of the duals, to bring u within the L1 penalty's reach */
} judgement;

judgement certificate_open(sweeper *sweep);
certificate certificate_close(judgement job);

/* Whether plain float64 sums of the rows could be off by enough to matter at this tolerance.
 * `dual_mass` is the sum of |dual| times the row's norm. */
bool certificate_needs_compensation(const problem *task, double dual_mass, double objective);

#endif
