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

/* Whether plain float64 sums of the rows could be off by enough to matter at this tolerance.
 * `dual_mass` is the sum of |dual| times the row's norm. */
bool certificate_needs_compensation(const problem *task, double dual_mass, double objective);

#endif
