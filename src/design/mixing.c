#include "design/mixing.h"

#include "base/numbers.h"
#include "design/cost.h"
#include "design/dense.h"
#include "design/laplacian.h"

#include <math.h>
#include <string.h>

const char *const COST_MODEL_NAMES[COST_MODEL_COUNT] = {"matchings", "unicast", "hop", "broadcast"};
const char *const STRATEGY_NAMES[STRATEGY_COUNT] = {"vanilla", "periodic", "matcha", "fastest",
                                                    "greedy",  "sparsify", "lms",    "columns"};

int mixing_find_name(const char *const *names, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (strcmp(names[i], name) == 0)
            return i;
    return -1;
}

double mixing_rounds(double rho) {
    double margin = 1 - sqrt(rho);
    return margin > 0 ? 1 / (margin * margin) : (double)INFINITY;
}

static bool is_independent(const mixture *mix) {
    return mix->strategy == STRATEGY_MATCHA;
}

/* A node broadcasts unless every candidate that touches it stays out. */
static double expected_broadcasters(const mixture *mix) {
    double log_silence[PASSEL_MAX_DESIGN_NODES] = {0};
    for (int j = 0; j < mix->candidate_count; j++) {
        const mixing_candidate *candidate = &mix->candidates[j];
        for (int e = 0; e < candidate->link_count; e++) {
            log_silence[candidate->links[e].u] += log1p(-candidate->probability);
            log_silence[candidate->links[e].v] += log1p(-candidate->probability);
        }
    }
    double count = 0;
    for (int v = 0; v < mix->nodes; v++)
        count -= expm1(log_silence[v]);
    return count;
}

static double expected_cost(const mixture *mix) {
    double idle = is_independent(mix) ? cost_idle(mix->model, mix->nodes) : 0;
    if (is_independent(mix) && mix->model == COST_BROADCAST)
        return idle + SEND_ENERGY * expected_broadcasters(mix);
    double cost = idle;
    for (int j = 0; j < mix->candidate_count; j++)
        cost += mix->candidates[j].probability * (mix->candidates[j].cost - idle);
    return cost;
}

/* E[W W] = I - 2 E[L] + E[L L]. For independent draws E[L L] = E[L]^2 + sum p (1 - p) L_j^2. */
void mixture_measure(mixture *mix, double *scratch) {
    int m = mix->nodes;
    double *moment = scratch;
    double *mean = dense_at(m, scratch, 1);
    double *work = dense_at(m, scratch, 2);
    dense_fill(m, moment, 1, -1.0 / m);
    dense_fill(m, mean, 0, 0);
    for (int j = 0; j < mix->candidate_count; j++) {
        const mixing_candidate *candidate = &mix->candidates[j];
        double p = candidate->probability;
        laplacian_add(m, mean, p, candidate);
        laplacian_add_square(m, moment, is_independent(mix) ? p * (1 - p) : p, candidate, work);
    }
    dense_add(m, moment, -2, mean);
    if (is_independent(mix)) {
        dense_multiply(m, work, mean, mean);
        dense_add(m, moment, 1, work);
    }
    double largest = dense_spectrum(m, moment).largest;
    /* A disconnected design has rho = 1, which rounding can put just below. */
    mix->rho = largest < 0 ? 0 : fabs(largest - 1) < 1e-13 ? 1 : largest;
    mix->cost = expected_cost(mix);
}

passel_design_summary mixture_summary(const mixture *mix) {
    return (passel_design_summary){.strategy = STRATEGY_NAMES[mix->strategy],
                                   .cost_model = COST_MODEL_NAMES[mix->model],
                                   .nodes = mix->nodes,
                                   .candidates = mix->candidate_count,
                                   .budget = mix->budget,
                                   .rho = mix->rho,
                                   .rho_bound = mix->rho_bound,
                                   .cost = mix->cost,
                                   .objective = mixture_objective(mix)};
}

passel_design *mixing_design_create(const mixture *mix) {
    int64_t total = 0;
    int64_t most = 0;
    for (int j = 0; j < mix->candidate_count; j++) {
        total += mix->candidates[j].link_count;
        most = max_of(most, mix->candidates[j].link_count);
    }
    arena memory = {0};
    passel_design *design = ARENA_ARRAY(&memory, passel_design, 1);
    mixing_candidate *candidates = ARENA_ARRAY(&memory, mixing_candidate, mix->candidate_count);
    mixing_link *links = ARENA_ARRAY(&memory, mixing_link, total);
    if (memory.failed) {
        arena_release(&memory);
        return NULL;
    }
    for (int j = 0; j < mix->candidate_count; j++) {
        candidates[j] = mix->candidates[j];
        candidates[j].links = links;
        for (int e = 0; e < candidates[j].link_count; e++)
            *links++ = mix->candidates[j].links[e];
    }
    *design = (passel_design){memory, *mix, (int)(is_independent(mix) ? total : most)};
    design->mix.candidates = candidates;
    design->compared[design->compared_count++] = mixture_summary(mix);
    return design;
}

static mixing_round draw_one(const mixture *mix, random_stream *stream, mixing_link *links) {
    const mixing_candidate *drawn = mix->candidates;
    const mixing_candidate *last = drawn + mix->candidate_count - 1;
    double left = random_unit(stream);
    for (; drawn < last && left >= drawn->probability; drawn++)
        left -= drawn->probability;
    for (int e = 0; e < drawn->link_count; e++)
        links[e] = drawn->links[e];
    return (mixing_round){drawn->link_count, drawn->cost};
}

static mixing_round draw_each(const mixture *mix, random_stream *stream, mixing_link *links) {
    double idle = cost_idle(mix->model, mix->nodes);
    mixing_round round = {.cost = idle};
    for (int j = 0; j < mix->candidate_count; j++) {
        const mixing_candidate *candidate = &mix->candidates[j];
        if (random_unit(stream) >= candidate->probability)
            continue;
        for (int e = 0; e < candidate->link_count; e++) {
            links[round.link_count] = candidate->links[e];
            links[round.link_count++].matching = j;
        }
        round.cost += candidate->cost - idle;
    }
    if (mix->model == COST_BROADCAST)
        round.cost = idle + SEND_ENERGY * count_touched_nodes(links, round.link_count);
    return round;
}

mixing_round mixing_draw(const passel_design *design, random_stream *stream, mixing_link *links) {
    return is_independent(&design->mix) ? draw_each(&design->mix, stream, links)
                                        : draw_one(&design->mix, stream, links);
}
