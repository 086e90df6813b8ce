/* Designs as training sees them: what is drawn must have the stated rho and cost. */
#include "design/laplacian.h"
#include "design/strategy.h"
#include "design_graphs.h"

#include <criterion/criterion.h>
#include <math.h>
#include <omp.h>
#include <string.h>

enum { NODES = 6, MOST_LINKS = NODES * (NODES - 1) / 2, DRAWS = 40000, MOST_DOMAINS = 24 };

/* Adds W W / DRAWS, built entry by entry. */
static void add_square(double moment[NODES][NODES], const mixing_link *links, int count) {
    double w[NODES][NODES] = {0};
    for (int v = 0; v < NODES; v++)
        w[v][v] = 1;
    for (int e = 0; e < count; e++) {
        w[links[e].u][links[e].v] = w[links[e].v][links[e].u] = links[e].weight;
        w[links[e].u][links[e].u] -= links[e].weight;
        w[links[e].v][links[e].v] -= links[e].weight;
    }
    for (int i = 0; i < NODES; i++)
        for (int j = 0; j < NODES; j++)
            for (int k = 0; k < NODES; k++)
                moment[i][j] += w[i][k] * w[k][j] / DRAWS;
}

static void expect_draws_to_match(const passel_design *design) {
    double moment[NODES][NODES];
    dense_fill(NODES, (double *)moment, 0, -1.0 / NODES);
    random_stream stream = random_open(3, 4);
    double cost = 0;
    bool fits = true;
    for (int i = 0; i < DRAWS; i++) {
        mixing_link links[MOST_LINKS];
        mixing_round round = mixing_draw(design, &stream, links);
        fits &= round.link_count <= design->most_links;
        add_square(moment, links, round.link_count);
        cost += round.cost / DRAWS;
    }
    const mixture *mix = &design->mix;
    cr_expect(fits);
    double rho = dense_spectrum(NODES, (double *)moment).largest;
    cr_expect_float_eq(rho, mix->rho, 0.012, "%s %s", STRATEGY_NAMES[mix->strategy],
                       COST_MODEL_NAMES[mix->model]);
    cr_expect_float_eq(cost, mix->cost, 0.02 * mix->cost);
}

Test(design, draws_have_the_stated_rho_and_cost) {
    random_stream random = random_open(5, 0);
    passel_graph *graph = graph_random(&random, NODES, 0.5);
    for (int model = 0; model < COST_MODEL_COUNT; model++) {
        for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
            bool samples = strategy == STRATEGY_PERIODIC || strategy == STRATEGY_MATCHA ||
                           strategy >= STRATEGY_LMS;
            design_request request = {strategy, model, samples ? 0.4 : 0, .quick = true};
            passel_design *design = NULL;
            passel_error error;
            cr_assert_eq(design_for_graph(graph, &request, &design, &error), PASSEL_OK);
            expect_draws_to_match(design);
            passel_design_free(design);
        }
    }
    graph_free(graph);
}

/* Pairs of domains share a package. */
static passel_design *quick_design(int nodes, mixing_strategy strategy, double budget) {
    double costs[MOST_DOMAINS * MOST_DOMAINS];
    for (int u = 0; u < nodes; u++)
        for (int v = 0; v < nodes; v++)
            costs[u * nodes + v] = u / 2 == v / 2 ? 16 : 32;
    passel_design *design = NULL;
    passel_error error;
    cr_assert_eq(mixing_design_quickly(nodes, costs, strategy, budget, &design, &error), PASSEL_OK);
    return design;
}

Test(design, quick_designs_keep_the_budget_and_never_amplify) {
    double work[MOST_DOMAINS * MOST_DOMAINS];
    for (int nodes = 4; nodes <= MOST_DOMAINS; nodes += 5) {
        for (int tenths = 1; tenths <= 5; tenths += 2) {
            passel_design *design = quick_design(nodes, STRATEGY_COLUMNS, tenths / 10.0);
            passel_design *periodic = quick_design(nodes, STRATEGY_PERIODIC, tenths / 10.0);
            cr_expect_leq(design->mix.cost, periodic->mix.cost * (1 + 1e-9));
            cr_expect_gt(1 - design->mix.rho, 1.2 * (1 - periodic->mix.rho));
            for (int j = 0; j < design->mix.candidate_count; j++)
                cr_expect_leq(laplacian_spectrum(nodes, &design->mix.candidates[j], work).largest,
                              2 + 1e-12);
            passel_design_free(design);
            passel_design_free(periodic);
        }
    }
}

Test(design, one_or_two_nodes_agree_in_one_round) {
    for (int nodes = 1; nodes <= 2; nodes++) {
        for (int strategy = 0; strategy < STRATEGY_COUNT; strategy++) {
            passel_design *design = quick_design(nodes, strategy, 0);
            cr_expect_lt(design->mix.rho, 1e-6);
            cr_expect_float_eq(design->mix.cost, 32 * (nodes - 1), 1e-4);
            passel_design_free(design);
        }
    }
}

Test(design, the_callers_threads_change_nothing_and_are_left_alone) {
    omp_set_num_threads(1);
    passel_design *alone = quick_design(MOST_DOMAINS, STRATEGY_COLUMNS, 0);
    omp_set_num_threads(5);
    passel_design *crowded = quick_design(MOST_DOMAINS, STRATEGY_COLUMNS, 0);
    cr_expect_eq(omp_get_max_threads(), 5);
    cr_assert_eq(alone->mix.candidate_count, crowded->mix.candidate_count);
    for (int j = 0; j < alone->mix.candidate_count; j++)
        cr_expect_eq(alone->mix.candidates[j].probability, crowded->mix.candidates[j].probability);
    passel_design_free(alone);
    passel_design_free(crowded);
}

Test(design, each_strategy_is_at_least_as_good_as_those_it_builds_on) {
    random_stream random = random_open(6, 0);
    for (int trial = 0; trial < 8; trial++) {
        passel_graph *graph = graph_random(&random, 3 + trial, random_unit(&random));
        design_request request = {STRATEGY_COLUMNS, trial % COST_MODEL_COUNT, .compare = true};
        passel_design *design = NULL;
        passel_error error;
        cr_assert_eq(design_for_graph(graph, &request, &design, &error), PASSEL_OK);
        const passel_design_summary *rows = design->compared;
        for (int strategy = STRATEGY_FASTEST; strategy < STRATEGY_LMS; strategy++)
            cr_expect_leq(rows[STRATEGY_LMS].objective, rows[strategy].objective);
        for (int strategy = 0; strategy < STRATEGY_COLUMNS; strategy++)
            cr_expect_leq(rows[STRATEGY_COLUMNS].objective, rows[strategy].objective * (1 + 1e-9));
        cr_expect_leq(rows[STRATEGY_COLUMNS].rho_bound, rows[STRATEGY_COLUMNS].rho + 1e-9);
        passel_design_free(design);
        graph_free(graph);
    }
}
