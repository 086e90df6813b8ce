#include "engine/schedule.h"
#include "solvers/lane.h"
#include "toy.h"

#include <criterion/criterion.h>

enum { ROWS = 40000, LENGTH = 8, FEATURES = 100000, HOT = 5, WORKERS = 3 };

static int64_t start[ROWS + 1];
static uint32_t column[ROWS * LENGTH];
static float value[ROWS * LENGTH];
static double label[ROWS];

/* One of a few hot features, and seven that are each in about three rows. */
static toy wide_toy(bool ones) {
    for (int64_t i = 0; i < ROWS; i++) {
        start[i + 1] = LENGTH * (i + 1);
        for (int64_t k = 0; k < LENGTH; k++) {
            column[LENGTH * i + k] =
                (uint32_t)(k == 0 ? i % HOT : HOT + (k - 1) * 14000 + i * 11 % 13999);
            value[LENGTH * i + k] = (float)(1 + (i + k) % 3);
        }
    }
    return (toy){
        .data = {.rows = {ROWS, FEATURES, start, column, ones ? NULL : value}, .label = label}};
}

typedef struct {
    const problem *task;
    int overlap;
    float step;
} visit;

static void add_rows(void *context, int worker, const view_access *access, const span *blocks,
                     int count) {
    const visit *job = context;
    for (int k = 0; k < count; k++) {
        for (int64_t i = blocks[k].begin; i < blocks[k].end; i++) {
            sparse_row row = row_at(job->task->rows, i);
            job->task->product[i] =
                lane_read(access->lane, job->task->kernels, &row, access->view).product;
            lane_add(access->lane, job->task->kernels, job->step * (float)job->overlap, job->step);
            job->task->tallies[worker].sum[0]++;
        }
    }
}

/* The numbers are small and whole, so every sum is exact. */
static void check_schedule(bool ones) {
    toy made = wide_toy(ones);
    toy_bench bench;
    toy_bench_open(&bench, &made, (toy_goal){1, false, 1}, NULL, WORKERS);
    arena *memory = &bench.task.memory;
    plan seating = plan_make(bench.workers.layout, 1, 1, false, memory);
    seating.schedule = SCHEDULE_HOT_COLD;
    seating.exchange = &EXCHANGE_ALL_REDUCE;
    dealer deal;
    replica_set replicas;
    scheduler sharing;
    deal_start(&deal, &bench.task, &seating, false, memory);
    replicas_start(&replicas, &deal, &bench.task, memory);
    schedule_start(&sharing, &deal, &replicas, NULL, memory);
    cr_assert(!memory->failed && sharing.overlap == WORKERS);

    double *sum = ARENA_ARRAY(memory, double, FEATURES);
    for (int epoch = 0; epoch < 2; epoch++) {
        deal_round(&deal, epoch, 0, 1);
        visit job = {&bench.task, sharing.overlap, epoch == 0 ? 1 : 0};
        cr_assert_eq(schedule_round(&sharing, add_rows, &job).sum[0], ROWS);
    }
    int wrong = 0;
    for (int64_t k = 0; k < ROWS * (int64_t)LENGTH; k++)
        sum[column[k]] += ones ? 1 : value[k];
    for (int j = 0; j < FEATURES; j++)
        wrong += replicas.view[0][j] != sum[j];
    for (int64_t i = 0; i < ROWS; i++) {
        sparse_row row = row_at(&made.data.rows, i);
        wrong += bench.task.product[i] != KERNELS_PORTABLE.dot_double(&row, sum);
    }
    cr_assert_eq(wrong, 0);
    toy_bench_close(&bench);
}

Test(hot_cold, no_update_is_lost_though_the_logs_fill_up) {
    check_schedule(true);
    check_schedule(false);
}
