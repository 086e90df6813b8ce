/* The neighbours exchange without barriers. */
#include "toy_fit.h"

#include "engine/flow.h"
#include "io/model.h"

#include <criterion/criterion.h>
#include <math.h>
#include <unistd.h>

enum { ROWS = 600, FEATURES = 6, MOST_AGENTS = 40, EPOCHS = 7 };

static toy made;
static toy_bench bench;
static network net;
static plan seating;
static dealer deal;
static replica_set replicas;
static scheduler sharing;

static void open_agents(passel_neighbours graph, int agents, int workers, bool lending) {
    made = toy_make((toy_recipe){1, ROWS, FEATURES, 0.9});
    toy_bench_open(&bench, &made, (toy_goal){1, true, 1}, NULL, workers);
    arena *memory = &bench.task.memory;
    cr_assert_eq(network_make(graph, agents, 0, memory, &net, &(passel_error){0}), PASSEL_OK);
    seating = plan_make(bench.workers.layout, workers, agents, false, memory);
    seating.rank_count = 1;
    seating.exchange = &EXCHANGE_NEIGHBOURS;
    seating.net = &net;
    deal_start(&deal, &bench.task, &seating, lending, memory);
    replicas_start(&replicas, &deal, &bench.task, memory);
    schedule_start(&sharing, &deal, &replicas, NULL, memory);
    cr_assert(!memory->failed);
}

static void close_agents(void) {
    toy_bench_close(&bench);
    toy_free(&made);
}

static void ignore_end(const void *state, int own, tally *note) {
    (void)state, (void)own, (void)note;
}

/* The state of an epoch is its number. */
static void run_epochs(const flow_rule *steps, int rounds) {
    flow *run = flow_start(&sharing, steps, rounds, &bench.task.memory);
    int planned = 0;
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        for (; flow_unfinished(run) <= flow_lead(&seating, rounds); planned++)
            flow_plan(run, &planned);
        cr_assert_leq(flow_finish_epoch(run, EPOCHS - epoch - 1).ahead, EPOCHS - epoch - 1);
    }
}

static void skip_rows(void *state, int worker, const view_access *access, const span *blocks,
                      int count) {
    (void)state, (void)worker, (void)access, (void)blocks, (void)count;
}

/* Multiplies by the consensus matrix of a regular graph, (I + A) / (degree + 1). */
static void average_with_neighbours(double *value) {
    double sum[MOST_AGENTS] = {0};
    for (int to = 0; to < net.nodes; to++)
        for (int from = 0; from < net.nodes; from++)
            sum[to] += from == to || network_feeds(&net, from, to) ? value[from] : 0;
    for (int to = 0; to < net.nodes; to++)
        value[to] = sum[to] / (net.degree + 1);
}

static void check_consensus(passel_neighbours graph, int agents, int workers, bool flowing) {
    open_agents(graph, agents, workers, false);
    double value[MOST_AGENTS];
    for (int own = 0; own < agents; own++)
        value[own] = own * own % 11;
    for (int k = 0; k < workers; k++)
        replicas.view[k][2] = replicas.view[k][FEATURES] = (float)value[seating.posts[k].agent];
    if (flowing)
        run_epochs(&(flow_rule){sizeof(int), skip_rows, .note_end = ignore_end}, 1);
    for (int round = 0; round < EPOCHS; round++) {
        average_with_neighbours(value);
        if (!flowing)
            replicas_mix(&replicas, NULL, NULL);
    }
    for (int k = 0; k < workers; k++) {
        cr_assert_float_eq(replicas.view[k][2], value[seating.posts[k].agent], 1e-5);
        cr_assert_eq(replicas.view[k][FEATURES], replicas.view[k][2]);
    }
    int sends = agents == MOST_AGENTS ? 2 * (agents - 1) : agents * net.degree;
    cr_assert_eq(bench.task.traffic.exchanged_bytes, 4L * EPOCHS * FEATURES * sends);
    close_agents();
}

Test(flow, each_round_multiplies_by_the_consensus_matrix) {
    for (int flowing = 0; flowing < 2; flowing++) {
        check_consensus((passel_neighbours){"ring", 1}, 12, 12, flowing);
        check_consensus((passel_neighbours){"ring", 2}, 9, 20, flowing);
        check_consensus((passel_neighbours){"expander", 3}, 30, 30, flowing);
        check_consensus((passel_neighbours){"clique"}, 2, 2, flowing);
        check_consensus((passel_neighbours){"clique"}, MOST_AGENTS, MOST_AGENTS + 5, flowing);
    }
}

static _Atomic int epochs_begun[MOST_AGENTS];
static int seen_meanwhile[MOST_AGENTS];

/* Agent 0 stays in its first round until the others have gone as far as they can. */
static void straggle(void *state, int worker, const view_access *access, const span *blocks,
                     int count) {
    (void)access, (void)blocks, (void)count;
    epochs_begun[worker] = *(int *)state + 1;
    for (int own = 1; worker == 0 && *(int *)state == 0 && own < net.nodes; own++) {
        for (int nap = 0; nap < 10000 && epochs_begun[own] < own; nap++)
            usleep(1000);
        usleep(2000);
        seen_meanwhile[own] = epochs_begun[own];
    }
}

Test(flow, an_agent_waits_for_its_in_neighbours_alone, .fini = close_agents) {
    open_agents((passel_neighbours){"ring", 1}, 6, 6, false);
    if (bench.workers.thread_count < 2)
        cr_skip_test("this needs two CPUs");
    run_epochs(&(flow_rule){sizeof(int), straggle, .note_end = ignore_end}, 1);
    for (int own = 1; own < 6; own++)
        cr_assert_eq(seen_meanwhile[own], own);
}

static _Atomic int visits[ROWS], out_of_turn, lent;

static void visit_rows(void *state, int worker, const view_access *access, const span *blocks,
                       int count) {
    (void)access;
    span own = problem_rows_of(&bench.task, worker);
    for (const span *block = blocks; block < blocks + count; block++) {
        for (int64_t i = block->begin; i < block->end; i++) {
            out_of_turn += visits[i]++ != *(int *)state;
            lent += i < own.begin || i >= own.end;
        }
    }
}

/* Long-tailed delays spread the agents over as many rounds as the ring allows. */
Test(flow, a_lent_row_is_visited_once_in_each_epoch_and_in_their_order) {
    const int rounds[] = {1, 2, 5, 18};
    for (size_t k = 0; k < COUNT_OF(rounds); k++) {
        open_agents((passel_neighbours){"ring", 1}, 10, 10, true);
        seating.delay = 2e-4;
        seating.delay_times = (task_times){TIMES_PARETO, 1};
        schedule_start(&sharing, &deal, &replicas, NULL, &bench.task.memory);
        lent = 0;
        run_epochs(&(flow_rule){sizeof(int), visit_rows, .note_end = ignore_end}, rounds[k]);
        cr_assert(out_of_turn == 0 && lent > ROWS * EPOCHS / 6, "%d rounds", rounds[k]);
        for (int i = 0; i < ROWS; i++)
            cr_assert_eq(atomic_exchange(&visits[i], 0), EPOCHS);
        close_agents();
    }
}

static const passel_neighbours GRAPHS[] = {{"ring", 1}, {"ring", 3}, {"expander", 4}, {"clique"}};

Test(flow, the_dual_rule_proves_the_optimum_of_every_loss) {
    const char *const losses[] = {"logistic", "hinge", "squared-hinge", "squared"};
    for (int trial = 0; trial < 32; trial++) {
        passel_options options = passel_default_options();
        options.rule = "dual";
        options.neighbours = GRAPHS[trial % 4];
        options.loss = losses[trial / 4 % 4];
        options.intercept = trial % 3 > 0;
        options.replicas = trial == 3 ? 33 : 1 + trial % 7;
        options.c = trial < 16 ? 0.1 : 2;
        options.seed = trial;
        toy_check_converges((toy_recipe){trial, 400, 20, 0.3, .classes = trial % 5 ? 0 : 3},
                            options.replicas + trial / 16 * 3, options);
    }
}

Test(flow, sgd_and_dsm_near_the_optimum_with_a_true_gap) {
    toy rows = toy_make((toy_recipe){3, 2000, 20, 0.3});
    for (int trial = 0; trial < 8; trial++) {
        passel_options options = passel_default_options();
        options.method = trial < 4 ? "dsm" : "sgd";
        options.neighbours = GRAPHS[trial % 4];
        options.replicas = 6;
        options.max_epochs = 60;
        passel_report report;
        cr_assert_lt(toy_check_fit(&rows, 6, &options, &report), 5e-3, "trial %d", trial);
        cr_assert_str_eq(report.exchange, "neighbours");
        cr_assert(report.outcome == PASSEL_CONVERGED || report.epochs == 60);
    }
    toy_free(&rows);
}

Test(flow, delays_change_no_bit_of_the_model) {
    toy rows = toy_make((toy_recipe){4, 500, 20, 0.3});
    for (int trial = 0; trial < 8; trial++) {
        passel_options options = passel_default_options();
        options.replicas = trial < 4 ? 9 : 4;
        options.method = trial % 2 ? "dsm" : "auto";
        options.neighbours = GRAPHS[1 + trial / 2 % 2];
        options.deterministic = true;
        options.max_epochs = 20;
        passel_report quiet, delayed;
        passel_model *first = toy_fit(&rows, 9, &options, &quiet);
        options.delay = 1e-4;
        options.delay_times.distribution = "pareto";
        passel_model *second = toy_fit(&rows, 9, &options, &delayed);
        cr_assert_arr_eq(model_vector(first, 0), model_vector(second, 0), 21 * sizeof(double));
        cr_assert(quiet.rounds == delayed.rounds && delayed.round_seconds > options.delay);
        passel_model_free(first);
        passel_model_free(second);
    }
    toy_free(&rows);
}
