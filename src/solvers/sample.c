#include "solvers/sample.h"

#include "base/error.h"
#include "base/random.h"
#include "solvers/logistic.h"

#include <stdlib.h>

enum { NORM_ROWS = 128, COLUMN_ROWS = 512, GAP_ROWS = 512, COLUMN_BUCKETS = 1 << 14 };

/* Multiples of the golden ratio spread evenly, and match no period of the rows. */
static int64_t sampled_row(const problem *task, int64_t ordinal) {
    uint64_t place = (uint64_t)(ordinal + 1) * 0x9E3779B97F4A7C15U;
    return (int64_t)(((unsigned __int128)place * (uint64_t)task->rows->count) >> 64);
}

static int descending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

double sample_squared_norm(problem *task) {
    double norms[NORM_ROWS], sum = 0;
    for (int k = 0; k < NORM_ROWS; k++) {
        sparse_row row = row_at(task->rows, sampled_row(task, k));
        norms[k] = task->kernels->squared_norm(&row);
        task->visits += (double)row.length;
    }
    qsort(norms, NORM_ROWS, sizeof *norms, descending);
    for (int k = 0; k < NORM_ROWS; k++)
        sum += fmin(norms[k], norms[2]);
    return sum / NORM_ROWS;
}

passel_status sample_light_share(problem *task, int heavy, double *share, passel_error *error) {
    /* Columns that share a bucket only blur the tail, which is summed anyway. */
    double *mass = calloc(COLUMN_BUCKETS, sizeof *mass);
    if (!mass)
        return FAIL_NO_MEMORY(error);
    for (int k = 0; k < COLUMN_ROWS; k++) {
        sparse_row row = row_at(task->rows, sampled_row(task, k));
        for (int64_t at = 0; at < row.length; at++)
            mass[row.column[at] % COLUMN_BUCKETS] +=
                (double)row_value(&row, at) * row_value(&row, at);
        task->visits += (double)row.length;
    }
    qsort(mass, COLUMN_BUCKETS, sizeof *mass, descending);
    double sums[2] = {0};
    for (int k = 0; k < COLUMN_BUCKETS; k++)
        sums[k >= heavy] += mass[k];
    *share = sums[1] > 0 ? sums[1] / (sums[0] + sums[1]) : 0;
    free(mass);
    return PASSEL_OK;
}

typedef struct {
    const problem *task;
    const float *weights;
    double intercept;
    span ordinals;
} gap_sample;

static void judge_sample(void *context, int worker) {
    const gap_sample *job = context;
    const problem *task = job->task;
    span own = span_part(job->ordinals, worker, task->workers->worker_count);
    tally found = {0};
    for (int64_t k = own.begin; k < own.end; k++) {
        int64_t i = sampled_row(task, k);
        sparse_row row = row_at(task->rows, i);
        double margin =
            task->sign[i] * (task->kernels->dot_float(&row, job->weights) + job->intercept);
        double loss = logistic_at(margin).loss, dual = fabs(task->dual[i]);
        found.sum[0] += loss;
        found.sum[1] += logistic_row_gap(loss, margin, dual, logistic_entropy(dual));
        found.sum[2] += (double)row.length;
    }
    task->tallies[worker] = found;
}

sampled_gap sample_gap(problem *task, const float *weights, double intercept, int64_t draw) {
    int64_t count = min_of(task->rows->count, GAP_ROWS + task->rows->count / 256);
    gap_sample job = {task, weights, intercept, {draw * count, (draw + 1) * count}};
    team_run(task->workers, judge_sample, &job);
    tally found = problem_total(task);
    task->visits += found.sum[2];
    double scale = task->c * (double)task->rows->count / (double)count;
    return (sampled_gap){scale * found.sum[0], scale * fabs(found.sum[1])};
}
