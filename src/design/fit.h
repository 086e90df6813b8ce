/* Coordinate steps on a pricer's weights. Along link e the value <Z, 2 L - L L> is a parabola with
 * slope 2 b' Z W b and curvature -4 b' Z b. */
#ifndef PASSEL_DESIGN_FIT_H
#define PASSEL_DESIGN_FIT_H

#include "design/laplacian.h"
#include "design/pricing.h"

static inline void fit_set_weight(pricer *search, int e, double weight) {
    mixing_link *link = &search->links[e];
    if (weight != link->weight)
        link_add_product(search->m, search->residual, search->dual, link->u, link->v,
                         link->weight - weight);
    link->weight = weight;
}

typedef struct {
    double weight; /* the best, with the others fixed; at most 1, beyond which |W| > 1 */
    double gain;   /* over a weight of 0 */
} link_fit;

static inline link_fit fit_link(const pricer *search, int e) {
    const mixing_link *link = &search->links[e];
    double curvature = 2 * search->stretch[e];
    double pull =
        link_form(search->m, search->residual, link->u, link->v) + link->weight * curvature;
    double weight = pull <= 0 ? 0 : pull >= curvature ? 1 : pull / curvature;
    return (link_fit){weight, weight * (2 * pull - weight * curvature)};
}

/* Improves the weights of the links that have one. */
void fit_weights(pricer *search, int sweeps);
double fit_value(const pricer *search);

/* The searches over links, by cost model. */
void search_links(pricer *search, bool fresh);
void search_nodes(pricer *search, bool fresh);
void search_matchings(pricer *search);

#endif
