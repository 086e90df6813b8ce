#include "base/random.h"
#include "engine/deal.h"
#include "toy.h"

#include <criterion/criterion.h>
#include <stdlib.h>

Test(deal, a_keyed_permutation_hits_every_place_once) {
    const int counts[] = {1, 2, 3, 4, 5, 16, 17, 255, 256, 1000};
    for (size_t k = 0; k < COUNT_OF(counts); k++) {
        int hits[1000] = {0}, moved = 0, once = 0;
        for (int position = 0; position < counts[k]; position++) {
            int64_t place = random_permuted(0x123456789ABCDEFU * (k + 1), position, counts[k]);
            hits[place]++;
            moved += place != position;
        }
        for (int place = 0; place < counts[k]; place++)
            once += hits[place] == 1;
        cr_assert_eq(once, counts[k]);
        cr_assert_geq(moved, counts[k] - 6);
    }
}

/* Seven workers in three domains of unlike size, and a domain without any. */
static const passel_domain DOMAINS[] = {{.first_worker = 0, .worker_count = 4},
                                        {.first_worker = 4, .worker_count = 0},
                                        {.first_worker = 4, .worker_count = 1},
                                        {.first_worker = 5, .worker_count = 2}};
static const double COSTS[16] = {10, 20, 21, 22, 20, 10, 23, 24, 21, 23, 10, 25, 22, 24, 25, 10};
static const passel_layout LAYOUT = {
    .domain_count = 4, .domains = DOMAINS, .link_costs = COSTS, .worker_count = 7};

Test(plan, replicas_stay_inside_domains_and_all_have_workers) {
    for (int replicas = 1; replicas <= 7; replicas++) {
        arena memory = {0};
        plan made = plan_make(&LAYOUT, replicas, (int)min_of(replicas, 3), true, &memory);
        cr_assert_eq(made.posts[0].replica, 0);
        cr_assert_eq(made.posts[6].replica, replicas - 1);
        for (int worker = 1; worker < 7; worker++) {
            int step = made.posts[worker].replica - made.posts[worker - 1].replica;
            bool new_domain = worker == 4 || worker == 5;
            cr_assert(step == 1 || (step == 0 && !(new_domain && replicas >= 3)));
        }
        arena_release(&memory);
    }
}

enum { ROWS = 20011 };

/* Returns the rows that went to a worker outside their shard's agent. */
static int64_t check_epoch(dealer *deal, int epoch, int rounds, int *taker) {
    const plan *seating = deal->seating;
    int64_t dealt_rows = 0, lent = 0;
    for (int i = 0; i < ROWS; i++)
        taker[i] = -1;
    for (int turn = 0; turn < 7 * rounds; turn++) {
        int worker = turn % 7;
        if (worker == 0)
            deal_round(deal, epoch, turn / 7, rounds);
        span home = seating->agents[seating->posts[worker].agent].workers;
        for (hand dealt = {0}; deal_next(deal, worker, &dealt);) {
            for (int k = 0; k < dealt.count; k++) {
                for (int64_t i = dealt.blocks[k].begin; i < dealt.blocks[k].end; i++) {
                    dealt_rows += taker[i] == -1 ? 1 : ROWS;
                    taker[i] = worker;
                    lent += i < deal->task->first_row[home.begin] ||
                            i >= deal->task->first_row[home.end];
                }
            }
        }
    }
    cr_assert_eq(dealt_rows, ROWS);
    return lent;
}

Test(deal, each_row_goes_once_to_a_worker_that_changes) {
    toy made = toy_make((toy_recipe){1, ROWS, 4, 0.5});
    toy_bench bench;
    toy_bench_open(&bench, &made, (toy_goal){1, true, 1}, NULL, 7);
    static int first[ROWS], second[ROWS];
    for (int variant = 0; variant < 28; variant++) {
        int replicas = 1 + variant % 7;
        plan seating =
            plan_make(&LAYOUT, replicas, (int)min_of(replicas, 3), true, &bench.task.memory);
        seating.schedule = variant / 7 % 2 ? SCHEDULE_LOCK_FREE : SCHEDULE_SERIAL;
        dealer deal;
        deal_start(&deal, &bench.task, &seating, true, &bench.task.memory);
        deal.stealing = variant >= 14;

        int64_t lent = check_epoch(&deal, 0, 1, first);
        cr_assert(seating.agent_count == 1 ? lent == 0 : lent > ROWS / 5 && lent < ROWS / 3);

        check_epoch(&deal, 1, 3, second);
        int moved = 0;
        for (int i = 0; i < ROWS; i++)
            moved += seating.posts[first[i]].replica != seating.posts[second[i]].replica;
        cr_assert(seating.replica_count == 1 || moved > ROWS / 10, "variant %d", variant);
    }
    toy_bench_close(&bench);
    toy_free(&made);
}

Test(deal, a_roaming_worker_takes_over_every_domain) {
    toy made = toy_make((toy_recipe){1, ROWS, 4, 0.5});
    toy_bench bench;
    toy_bench_open(&bench, &made, (toy_goal){1, true, 1}, NULL, 7);
    plan seating = plan_make(&LAYOUT, 7, 3, true, &bench.task.memory);
    dealer deal;
    deal_start(&deal, &bench.task, &seating, true, &bench.task.memory);
    deal.stealing = deal.roaming = true;
    const int64_t *start = made.data.rows.start, *first_row = bench.task.first_row;
    for (int worker = 0; worker < 7; worker++) {
        deal_round(&deal, worker, 0, 1);
        hand dealt = {0};
        int64_t rows = 0;
        while (deal_next(&deal, worker, &dealt))
            for (int k = 0; k < dealt.count; k++)
                rows += span_size(dealt.blocks[k]);
        span home = seating.agents[seating.posts[worker].agent].workers;
        int64_t near = start[first_row[home.end]] - start[first_row[home.begin]];
        cr_assert_eq(rows, ROWS);
        cr_assert_eq(dealt.borrowed_bytes, 8 * (start[ROWS] - near));
        cr_assert_not(deal_next(&deal, (worker + 4) % 7, &(hand){0}));
    }
    toy_bench_close(&bench);
    toy_free(&made);
}
