/* Where the weights are about as many as the rows that hold them, a step from afar finds a dense
 * fit and then thins it very slowly. So C is reached in stages, each close to the last. */
#ifndef PASSEL_SOLVERS_STAGES_H
#define PASSEL_SOLVERS_STAGES_H

#include <math.h>
#include <stdbool.h>

typedef struct {
    double final_c, c;
    bool wide;    /* the members are many for the rows */
    bool crowded; /* the weights are many for the rows that have curvature */
} stages;

static inline bool stages_done(const stages *path) {
    return path->c == path->final_c;
}

/* `pull` is a typical member's, over the penalty, at the final C. */
static inline void stages_begin(stages *path, double members, double rows, double pull) {
    path->wide = members > 0.5 * rows;
    if (members > 0.1 * rows)
        path->c = path->final_c * fmin(1, (path->wide ? 0.7 : 2.5) / pull);
}

static inline void stages_observe(stages *path, double support, double curved_rows) {
    path->crowded = path->wide || support > 0.25 * curved_rows;
}

/* The parts of the gap are over the objective. */
static inline bool stages_may_advance(const stages *path, double row_gaps, double slack) {
    return !stages_done(path) && row_gaps + (path->crowded ? slack : 0) < 0.2;
}

/* Whether a step should be solved further than a rough one. */
static inline bool stages_want_more(const stages *path, double slack) {
    return !stages_done(path) && path->crowded && slack > 0.1;
}

static inline void stages_advance(stages *path) {
    path->c = fmin(path->final_c, path->c * (path->crowded ? 3 : 30));
}

#endif
