/* A mixing design: a distribution over weighted sets of links. In a round, each drawn link (u, v)
 * moves x_u by weight * (x_v - x_u) and x_v by the opposite, all from the values before the round:
 * x becomes W x, with W = I - L. */
#ifndef PASSEL_DESIGN_MIXING_H
#define PASSEL_DESIGN_MIXING_H

#include "base/arena.h"
#include "base/random.h"
#include "passel.h"

typedef enum {
    COST_MATCHINGS,
    COST_UNICAST,
    COST_HOP,
    COST_BROADCAST,
    COST_MODEL_COUNT
} cost_model;

typedef enum {
    STRATEGY_VANILLA,
    STRATEGY_PERIODIC,
    STRATEGY_MATCHA,
    STRATEGY_FASTEST,
    STRATEGY_GREEDY,
    STRATEGY_SPARSIFY,
    STRATEGY_LMS,
    STRATEGY_COLUMNS,
    STRATEGY_COUNT
} mixing_strategy;

extern const char *const COST_MODEL_NAMES[COST_MODEL_COUNT];
extern const char *const STRATEGY_NAMES[STRATEGY_COUNT];

/* The position of `name` among `count` names, or -1. */
int mixing_find_name(const char *const *names, int count, const char *name);

typedef struct {
    int u, v;      /* u < v */
    double weight; /* above 0 */
    int matching;  /* under COST_MATCHINGS: links that share this number share no node */
} mixing_link;

typedef struct {
    double probability;
    double cost;
    int link_count;
    mixing_link *links;
} mixing_candidate;

typedef struct {
    int nodes;
    mixing_strategy strategy;
    cost_model model;
    double budget;    /* as a fraction of the way from no link to every link */
    double rho;       /* the largest eigenvalue of E[W W] - J */
    double rho_bound; /* no choice among the same candidates at this budget is below; or NaN */
    double cost;      /* of a round, on average */
    /* A round draws one candidate; under STRATEGY_MATCHA it draws each one independently. */
    int candidate_count;
    mixing_candidate *candidates;
} mixture;

struct passel_design {
    arena memory;
    mixture mix;
    int most_links; /* that one round can have */
    int compared_count;
    passel_design_summary compared[STRATEGY_COUNT];
};

/* A design for a machine under the hop model, in which a round costs the sum of `link_costs` over
 * both directions of its links. `link_costs` is nodes by nodes; its diagonal is ignored. `budget`
 * is a fraction in (0, 1], or 0 to search for the lowest cost * K(rho).
 *
 * STRATEGY_COLUMNS takes milliseconds here: it leaves out the candidates of LMS and all but one
 * solve, and every one of its matrices has norm at most 1. The other strategies are in full. */
passel_status mixing_design_quickly(int nodes, const double *link_costs, mixing_strategy strategy,
                                    double budget, passel_design **design, passel_error *error);

typedef struct {
    int link_count;
    double cost;
} mixing_round;

/* Writes one round's links to `links`, which has room for design->most_links. Equal streams draw
 * equal rounds. Any number of threads may draw from one design. */
mixing_round mixing_draw(const passel_design *design, random_stream *stream, mixing_link *links);

/* A design that owns a copy of `mix`, or NULL without memory. Release with passel_design_free. */
passel_design *mixing_design_create(const mixture *mix);

/* Sets `rho` and `cost` from the candidates. `scratch` has room for MEASURE_MATRICES matrices. */
enum { MEASURE_MATRICES = 3 };
void mixture_measure(mixture *mix, double *scratch);

/* K(rho), to which the rounds needed for convergence are proportional. Infinite from rho = 1. */
double mixing_rounds(double rho);

static inline double mixture_objective(const mixture *mix) {
    return mix->rho < 1 ? mix->cost * mixing_rounds(mix->rho) : mixing_rounds(1);
}

passel_design_summary mixture_summary(const mixture *mix);

#endif
