/* The solver against closed forms, and its answers against their own certificates. */
#include "design/baselines.h"
#include "design/master.h"
#include "design/single.h"
#include "design_graphs.h"

#include <criterion/criterion.h>
#include <math.h>

static void expect_fastest(passel_graph *graph, double norm) {
    design_task task;
    mixture mix;
    cr_assert(task_open(&task, graph, COST_HOP, 0, 0) && design_fastest(&task, &mix));
    cr_expect_float_eq(sqrt(mix.rho), norm, 1e-7, "%d nodes", graph->nodes);
    cr_expect_float_eq(sqrt(mix.rho_bound), norm, 1e-7, "%d nodes", graph->nodes);
    cr_expect_leq(sqrt(mix.rho_bound), norm + 1e-12);
    arena_release(&task.memory);
    graph_free(graph);
}

Test(sdp, the_fastest_path_has_weights_of_one_half) {
    for (int nodes = 2; nodes <= 40; nodes += 1 + nodes / 4)
        expect_fastest(graph_chain(nodes, false), cos(M_PI / nodes));
}

Test(sdp, the_fastest_ring_has_equal_weights) {
    for (int nodes = 3; nodes <= 30; nodes += 3) {
        int half = nodes / 2;
        double second = 2 - 2 * cos(2 * M_PI / nodes);
        double largest = 2 - 2 * cos(2 * M_PI * half / nodes);
        expect_fastest(graph_chain(nodes, true), (largest - second) / (largest + second));
    }
}

Test(sdp, the_fastest_matrix_meets_its_bound_on_random_graphs) {
    random_stream random = random_open(1, 0);
    for (int trial = 0; trial < 40; trial++) {
        passel_graph *graph = graph_random(&random, 2 + trial / 2, random_unit(&random));
        design_task task;
        mixture mix;
        cr_assert(task_open(&task, graph, COST_HOP, 0, 0) && design_fastest(&task, &mix));
        cr_expect_geq(mix.rho, mix.rho_bound - 1e-12);
        cr_expect_leq(sqrt(mix.rho), sqrt(mix.rho_bound) + 1e-6, "trial %d", trial);
        arena_release(&task.memory);
        graph_free(graph);
    }
}

/* Each link of a ring alone, with weight 1/2. By symmetry they share the budget equally. */
Test(sdp, gossip_on_a_ring_spreads_the_budget) {
    enum { NODES = 9 };
    passel_graph *graph = graph_chain(NODES, true);
    design_task task;
    master_problem master;
    cr_assert(task_open(&task, graph, COST_HOP, 0, 0) && master_open(&master, &task));
    for (int e = 0; e < NODES; e++) {
        mixing_link link = {graph->links[e].u, graph->links[e].v, 0.5};
        mixing_candidate candidate;
        cr_assert(task_candidate(&task, &link, 1, false, &candidate) &&
                  pool_add(&task, &master.pool, &candidate));
    }
    master.pool.entries[0].active = true;
    for (int quarters = 1; quarters <= 6; quarters++) {
        double busy = fmin(1, quarters / 4.0);
        double rho = 1 - busy * (1 - cos(2 * M_PI / NODES)) / NODES;
        cr_assert(master_solve(&master, quarters / 2.0, 1e-7));
        cr_expect_float_eq(master.mix.rho, rho, 1e-8);
        cr_expect_float_eq(master.mix.rho_bound, rho, 1e-8);
        cr_expect_leq(master.mix.rho_bound, rho + 1e-14);
        cr_expect_float_eq(master.mix.cost, 2 * busy, 1e-6);
    }
    arena_release(&task.memory);
    graph_free(graph);
}

Test(sdp, matcha_on_a_ring_draws_every_link_equally) {
    enum { NODES = 12 };
    passel_graph *graph = graph_chain(NODES, true);
    design_task task;
    cr_assert(task_open(&task, graph, COST_HOP, 0, 0));
    mixing_candidate links[NODES];
    for (int e = 0; e < NODES; e++)
        cr_assert(task_candidate(&task, &task.everything.links[e], 1, false, &links[e]));
    double probabilities[NODES];
    sdp_answer answer = {.x = probabilities};
    cr_assert(matcha_probabilities(&task, links, NODES, 0.3 * 2 * NODES, 1e-8, &answer));
    double second = 0.3 * (2 - 2 * cos(2 * M_PI / NODES));
    cr_expect(answer.gap <= second && second <= answer.bound && answer.bound - answer.gap < 1e-8);
    for (int e = 0; e < NODES; e++)
        cr_expect_float_eq(probabilities[e], 0.3, 1e-6);
    arena_release(&task.memory);
    graph_free(graph);
}
