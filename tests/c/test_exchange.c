#include "design/mixing.h"
#include "engine/replicas.h"
#include "toy.h"

#include <criterion/criterion.h>

enum { ROWS = 70, FEATURES = 150, AGENTS = 3, REPLICAS = 5, WORKERS = 7 };

static const passel_domain DOMAINS[] = {{.first_worker = 0, .worker_count = 4},
                                        {.first_worker = 4, .worker_count = 1},
                                        {.first_worker = 5, .worker_count = 2}};
static const double COSTS[] = {10, 20, 20, 20, 10, 20, 20, 20, 10};
static const passel_layout LAYOUT = {AGENTS, DOMAINS, COSTS, WORKERS};

static toy made;
static toy_bench bench;
static plan seating;
static dealer deal;
static replica_set replicas;

static void open_replicas(const exchange *kind, const passel_design *design) {
    made = toy_make((toy_recipe){1, ROWS, FEATURES, 0.03});
    toy_bench_open(&bench, &made, (toy_goal){1, false, 1}, NULL, WORKERS);
    seating = plan_make(&LAYOUT, REPLICAS, AGENTS, true, &bench.task.memory);
    seating.exchange = kind;
    seating.design = design;
    deal_start(&deal, &bench.task, &seating, true, &bench.task.memory);
    replicas_start(&replicas, &deal, &bench.task, &bench.task.memory);
    cr_assert(!bench.task.memory.failed);
}

static void close_replicas(void) {
    toy_bench_close(&bench);
    toy_free(&made);
}

/* Adds each dealt row to its replica's view, so that the mean of the views gains the row. If
 * `wanted` is given, it checks instead that the view is right wherever the row reads it. */
static void visit_rows(int epoch, double *sum, const double *wanted) {
    deal_round(&deal, epoch, 0, 1);
    for (int worker = 0; worker < WORKERS; worker++) {
        float *view = replicas.view[seating.posts[worker].replica];
        float dilution = (float)replicas_dilution(&seating, seating.posts[worker].agent);
        for (hand dealt = {0}; deal_next(&deal, worker, &dealt);) {
            for (int k = 0; k < dealt.count; k++) {
                sparse_row row = row_at(&made.data.rows, dealt.blocks[k].begin);
                for (int64_t at = 0; wanted && at < row.length; at++)
                    cr_assert_float_eq(view[row.column[at]], wanted[row.column[at]], 1e-4);
                if (sum) {
                    KERNELS_PORTABLE.add_float(&row, dilution, view);
                    KERNELS_PORTABLE.add_double(&row, 1, sum);
                }
            }
        }
    }
}

static void record(void *context, span places, float *weights, tally *found) {
    float *by_place = context;
    for (int64_t place = places.begin; place < places.end; place++)
        by_place[place] = weights[place - places.begin];
    found->sum[0] += (double)span_size(places);
}

/* The mean is kept through any number of rounds. Returns the bytes of the last. */
static int64_t check_rounds(void) {
    static float by_place[AGENTS * FEATURES];
    static double offered[FEATURES + 1];
    double sum[FEATURES] = {0};
    int64_t bytes = 0;
    bench.task.weights = offered;
    for (int epoch = 0; epoch < 6; epoch++) {
        visit_rows(epoch, sum, NULL);
        bytes = -bench.task.traffic.exchanged_bytes;
        cr_assert_eq(replicas_mix(&replicas, record, by_place).sum[0], FEATURES);
        bytes += bench.task.traffic.exchanged_bytes;
        replicas_offer(&replicas, by_place);
        for (int j = 0; j < FEATURES; j++)
            cr_assert_float_eq(offered[j], sum[j], 1e-4, "feature %d", j);
        if (seating.exchange->exact)
            visit_rows(epoch + 1, NULL, sum);
    }
    return bytes;
}

static const int64_t DENSE_BYTES = 2L * (AGENTS - 1) * FEATURES * 4;

Test(exchange, the_all_reduce_gives_every_view_the_mean, .fini = close_replicas) {
    open_replicas(&EXCHANGE_ALL_REDUCE, NULL);
    cr_assert_eq(check_rounds(), DENSE_BYTES);
    cr_assert_eq(bench.task.traffic.weighted_bytes,
                 2.0 * (double)bench.task.traffic.exchanged_bytes);
}

Test(exchange, the_sparse_one_does_wherever_a_row_looks_with_fewer_bytes, .fini = close_replicas) {
    open_replicas(&EXCHANGE_SPARSE_ALL_REDUCE, NULL);
    int64_t bytes = check_rounds();
    cr_assert(bytes > 0 && bytes < DENSE_BYTES * 3 / 4);
}

Test(exchange, sampled_mixing_moves_its_links_alone, .fini = close_replicas) {
    mixing_link link = {.u = 0, .v = 2, .weight = 0.25};
    mixing_candidate only = {.probability = 1, .cost = 7, .link_count = 1, .links = &link};
    passel_design *design = mixing_design_create(&(mixture){
        .nodes = AGENTS, .strategy = STRATEGY_LMS, .candidate_count = 1, .candidates = &only});
    open_replicas(&EXCHANGE_SAMPLED, design);
    cr_assert_eq(check_rounds(), 2L * FEATURES * 4);
    cr_assert_eq(bench.task.traffic.mixing_cost, 6 * 7);
    for (int worker = 0; worker < WORKERS; worker++)
        replicas.view[seating.posts[worker].replica][9] = 8 * (float)seating.posts[worker].agent;
    replicas_mix(&replicas, NULL, NULL);
    const float mixed[AGENTS] = {4, 8, 12};
    for (int worker = 0; worker < WORKERS; worker++)
        cr_assert_eq(replicas.view[seating.posts[worker].replica][9],
                     mixed[seating.posts[worker].agent]);
    passel_design_free(design);
}
