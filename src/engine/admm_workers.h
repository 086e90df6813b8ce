/* The ADMM workers of one process: a replica each, with rows that are always the same.
 *
 * A worker minimises C * loss + y.x + rho / 2 * |x - z|^2 by dual coordinate ascent from the duals
 * that it last had. With u = C * sum(a y x) over its rows, and `anchor` the z of its last solve,
 *     y = u - rho * (z - anchor)    and    x = centre + (change of u) / rho,
 * where centre = 2 z - anchor. So y needs no vector of its own. The centre goes into the rows'
 * targets, and a view holds only x - centre, which float32 then keeps to seven digits. */
#ifndef PASSEL_ENGINE_ADMM_WORKERS_H
#define PASSEL_ENGINE_ADMM_WORKERS_H

#include "engine/rule.h"
#include "solvers/dual_ascent.h"

typedef struct {
    problem *task; /* its weights are z */
    problem local; /* this process's rows alone, with the centre in their targets */
    plan merging, dealing;
    dealer deal;
    replica_set replicas;
    scheduler sharing;
    ascent_epoch ascent;

    double rho, anchor_rho; /* now, and in the last solve */
    double intercept_ease;  /* the intercept's rho is this many times less */
    double *anchor;
    float *change; /* of w = y + rho x in the last solve, summed over the workers */

    double moved; /* the sum of |x - centre|^2 in that solve: the primal residual */

    double *target, *imbalance; /* by row, and by replica */
    int slices, slice, passes;  /* of a pass; and where the solve stands */
    int64_t all_passes;
    double gaps, first_gaps;
} admm_workers;

/* The problem holds the first z and duals. Check `memory->failed` afterwards. */
void admm_workers_start(admm_workers *crew, const rule_setting *setting, arena *memory);
/* A short part of the solve, without a word to other ranks. Returns true when `change` is ready and
 * the anchor is z. */
bool admm_workers_advance(admm_workers *crew);
/* By all ranks together: moves the visits and traffic so far into the problem's counts. */
void admm_workers_account(admm_workers *crew);
/* Lists what lasts from one solve to the next. */
void admm_workers_keep(admm_workers *crew, ledger *notes);

#endif
