/* Graphs, the iteration-time model and its simulation. The named figures are recomputed from
 * Neglia, Calbi, Towsley and Vardoyan, INFOCOM 2019. */
#include "design_graphs.h"

#include "design/dense.h"
#include "design/timeline.h"

#include <criterion/criterion.h>
#include <math.h>

enum { MOST_NODES = 200 };

static passel_error error;
static arena memory;

static void release(void) {
    arena_release(&memory);
}

TestSuite(network, .fini = release);
TestSuite(timeline, .fini = release);

static network make(passel_neighbours wanted, int nodes, uint64_t seed) {
    network net;
    cr_assert_eq(network_make(wanted, nodes, seed, &memory, &net, &error), PASSEL_OK, "%s",
                 error.message);
    return net;
}

/* Takes the singular values from a dense solver, and checks that P is doubly stochastic. */
static double dense_gap(const network *net) {
    int n = net->nodes;
    double *p = dense_take(&memory, n, 3), *turned = dense_at(n, p, 1), *square = dense_at(n, p, 2);
    for (int to = 0; to < n; to++) {
        p[to * n + to] = 1;
        for (int k = net->first[to]; k < net->first[to + 1]; k++)
            p[to * n + to] -= p[to * n + net->from[k]] = network_weight(net, net->from[k], to);
    }
    for (int from = 0; from < n; from++) {
        double sum = 0;
        for (int to = 0; to < n; to++)
            sum += turned[from * n + to] = p[to * n + from];
        cr_assert(fabs(sum - 1) < 1e-12 && p[from * n + from] > 0);
    }
    int threads = dense_begin();
    dense_multiply(n, square, p, turned);
    dense_centre(n, square);
    double largest = dense_spectrum(n, square).largest;
    dense_end(threads);
    return 1 - sqrt(fmax(0, largest));
}

/* The steps that news from the worst-placed node takes to reach all. */
static int flooding_steps(const network *net) {
    int most = 0;
    for (int source = 0; source < net->nodes; source++) {
        int heard_at[MOST_NODES] = {0}, step = heard_at[source] = 1;
        for (int heard = 1; heard < net->nodes && step <= net->nodes; step++)
            for (int from = 0; from < net->nodes; from++)
                for (int to = 0; heard_at[from] == step && to < net->nodes; to++)
                    if (!heard_at[to] && network_feeds(net, from, to))
                        heard_at[to] = step + 1, heard++;
        most = (int)max_of(most, step - 1);
    }
    return most;
}

static void check_spectrum(const network *net) {
    cr_assert_float_eq(net->gap, dense_gap(net), 1e-6, "%d nodes, degree %d", net->nodes,
                       net->degree);
    cr_assert_eq(net->diameter, flooding_steps(net));
    cr_assert_lt(net->diameter, net->nodes);
}

Test(network, rings_and_expanders_are_regular_with_the_gap_of_a_dense_solver) {
    random_stream random = random_open(1, 0);
    for (int trial = 0; trial < 120; trial++) {
        int nodes = 3 + (int)random_below(&random, trial < 100 ? 12 : MOST_NODES - 3);
        int degree = 2 + (int)random_below(&random, trial % 3 ? nodes - 2 : min_of(3, nodes - 2));
        bool ring = nodes * degree % 2 || trial % 4 == 0;
        network net = make((passel_neighbours){ring ? "ring" : "expander", degree}, nodes, trial);
        bool right = true;
        for (int u = 0; u < nodes; u++) {
            right = right && network_in_degree(&net, u) == degree && !network_feeds(&net, u, u);
            for (int v = 0; v < nodes; v++)
                right = right && (u == v || network_feeds(&net, u, v) ==
                                                (ring ? (v - u + nodes) % nodes <= degree
                                                      : network_feeds(&net, v, u)));
        }
        cr_assert(right, "trial %d", trial);
        check_spectrum(&net);
    }
}

Test(network, a_given_graph_gets_doubly_stochastic_weights) {
    random_stream random = random_open(2, 0);
    for (int trial = 0; trial < 20; trial++) {
        int nodes = trial == 0 ? MOST_NODES : 2 + 3 * trial;
        passel_graph *graph =
            trial == 0 ? graph_chain(nodes, false) : graph_random(&random, nodes, 0.1);
        network net = make((passel_neighbours){.graph = graph}, nodes, 0);
        cr_assert_eq(net.first[nodes], 2 * graph->link_count);
        check_spectrum(&net);
        graph_free(graph);
    }
}

/* Its second eigenvalue is near 2 sqrt(d - 1) only if the switches have really mixed it. */
Test(network, a_large_expander_is_nearly_ramanujan) {
    for (int degree = 3; degree <= 30; degree += 9)
        cr_assert_float_eq(make((passel_neighbours){"expander", degree}, 1000, 0).gap,
                           (degree - 2 * sqrt(degree - 1)) / (degree + 1), 0.01);
}

Test(network, refuses_what_does_not_exist) {
    const struct {
        passel_neighbours wanted;
        int nodes;
    } cases[] = {{{"expander", 3}, 9}, {{"expander", 1}, 8}, {{"torus"}, 9},
                 {{"ring", -1}, 9},    {{"ring"}, 0},        {{"ring"}, PASSEL_MAX_WORKERS + 1}};
    for (size_t k = 0; k < COUNT_OF(cases); k++)
        cr_assert_eq(network_outline(cases[k].wanted, cases[k].nodes, &(network){0}, &error),
                     PASSEL_BAD_USAGE, "case %zu", k);
}

/* Both ways of finding a node's start, against the recursion as it is defined. */
Test(timeline, follows_the_recursion_to_the_last_bit) {
    const passel_neighbours graphs[] = {
        {"ring", 3}, {"ring", 150}, {"expander", 4}, {"expander", 90}, {"clique"}};
    for (size_t k = 0; k < COUNT_OF(graphs); k++) {
        network net = make(graphs[k], MOST_NODES, k);
        task_times times = {k % TIMES_COUNT, 0.8};
        timeline line = timeline_start(&net, times, 7, &memory);
        timeline_run(&line, 30);
        double end[31][MOST_NODES] = {{0}};
        random_stream *streams = timeline_start(&net, times, 7, &memory).streams;
        for (int step = 1; step <= 30; step++) {
            for (int to = 0; to < MOST_NODES; to++) {
                for (int from = 0; from < MOST_NODES; from++)
                    if (from == to || network_feeds(&net, from, to))
                        end[step][to] = fmax(end[step][to], end[step - 1][from]);
                end[step][to] += times_draw(times, &streams[to]);
            }
        }
        for (int node = 0; node < MOST_NODES; node++)
            cr_assert_eq(line.end[node], end[30][node]);
    }
}

static passel_simulation simulate(int nodes, const char *graph, int degree, const char *times,
                                  double variability) {
    passel_scenario scenario = {nodes, {graph, degree}, {times, variability}};
    passel_simulation result;
    cr_assert_eq(passel_simulate(&scenario, &(int64_t){nodes > 1 ? 10000 : 1000000}, 1,
                                 &(double){0}, &result, &error),
                 PASSEL_OK);
    return result;
}

static const char *const TIMES[] = {"uniform", "exponential", "pareto"};

Test(timeline, times_have_mean_one_and_a_clique_takes_what_the_model_says) {
    for (size_t k = 0; k < COUNT_OF(TIMES); k++) {
        cr_assert_float_eq(simulate(1, "clique", 0, TIMES[k], 1).theta_simulated, 1, 0.005);
        cr_assert_eq(simulate(20, "ring", 2, TIMES[k], 0).theta_simulated, 1);
        passel_simulation clique = simulate(50, "clique", 0, TIMES[k], 0.7);
        cr_assert_float_eq(clique.theta_simulated / clique.theta_model, 1, 0.02, "%s", TIMES[k]);
        cr_assert_eq(clique.spectral_gap, 1);
    }
}

Test(timeline, the_model_has_its_closed_forms) {
    cr_assert_float_eq(times_of_degree((task_times){TIMES_UNIFORM, 1}, 3), 7.0 / 4, 1e-12);
    cr_assert_float_eq(times_of_degree((task_times){TIMES_EXPONENTIAL, 1}, 3), 17.0 / 6, 1e-12);
    cr_assert_float_eq(times_of_degree((task_times){TIMES_PARETO, 1}, 2), 3 * 0.8 + 1, 1e-12);
    cr_assert_float_eq(times_of_clique((task_times){TIMES_PARETO, 0.5}, 2), 0.5 + 0.8, 1e-12);
    cr_assert_float_eq(times_of_clique((task_times){TIMES_EXPONENTIAL, 0.1}, 100), 1.419, 5e-4);
    task_times exponential = {TIMES_EXPONENTIAL, 1};
    cr_assert_eq(times_of_graph(exponential, 100, 50), times_of_clique(exponential, 100));
}

static void check_gain(const char *times, double variability, double modelled, double simulated,
                       double spread) {
    passel_simulation cycle = simulate(100, "ring", 1, times, variability);
    passel_simulation clique = simulate(100, "clique", 0, times, variability);
    cr_assert_float_eq(100 * (clique.theta_model / cycle.theta_model - 1), modelled,
                       modelled / 300);
    cr_assert_float_eq(100 * (clique.theta_simulated / cycle.theta_simulated - 1), simulated,
                       spread);
}

Test(timeline, a_cycle_of_100_outruns_the_clique) {
    check_gain("uniform", 0.5, 19.2, 19.4, 0.6);
    check_gain("pareto", 1, 323, 268, 10);
}

static passel_degree_advice advise(int nodes, const char *graph, const char *times) {
    passel_degree_advice advice;
    cr_assert_eq(
        passel_advise_degree(&(passel_scenario){nodes, {graph}, {times, 1}}, &advice, &error),
        PASSEL_OK);
    return advice;
}

Test(adviser, at_1000_nodes_the_bound_says_999_68_21_and_the_true_gap_clique_clique_21) {
    const int by_bound[] = {999, 68, 21}, best[] = {999, 999, 21};
    for (size_t k = 0; k < COUNT_OF(TIMES); k++) {
        cr_assert_eq(advise(1000, "expander", TIMES[k]).degree_by_bound, by_bound[k]);
        cr_assert_eq(advise(1000, "expander", TIMES[k]).degree, best[k]);
        cr_assert_eq(advise(1000, "ring", TIMES[k]).degree, 999);
    }
}

Test(adviser, the_clique_wins_until_1312_and_341_nodes) {
    cr_assert_eq(advise(1311, "expander", "exponential").degree, 1310);
    cr_assert_eq(advise(1312, "expander", "exponential").degree, 68);
    cr_assert_eq(advise(340, "expander", "pareto").degree, 339);
    /* An odd number of nodes has no graph of degree 21. */
    cr_assert_eq(abs(advise(341, "expander", "pareto").degree - 21), 1);
    cr_assert_eq(advise(342, "expander", "pareto").degree, 21);
}
