#include "solvers/sample.h"

#include "base/error.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>

enum { NORM_ROWS = 128, SKETCH_BUCKETS = 1024, COLUMN_ROWS = 512, COLUMN_BUCKETS = 1 << 14 };

static int64_t sampled_row(const problem *task, int64_t ordinal) {
    return random_spread(ordinal + 1, task->rows->count);
}

static int descending(const void *a, const void *b) {
    double first = *(const double *)a, second = *(const double *)b;
    return (first < second) - (first > second);
}

/* The mean product of two different rows, from a sketch of the rows' sum: each column goes to a
 * bucket, with a sign, by a hash. Rows above `norm_cap` are left out. */
static double mean_product(const problem *task, double norm_cap) {
    double sketch[SKETCH_BUCKETS] = {0}, products = 0, count = 0;
    for (int k = 0; k < NORM_ROWS; k++) {
        sparse_row row = row_at(task->rows, sampled_row(task, k));
        double squared_norm = task->kernels->squared_norm(&row);
        if (squared_norm > norm_cap)
            continue;
        for (int64_t at = 0; at < row.length; at++) {
            uint64_t hash = row.column[at] * 0xD6E8FEB86659FD93U;
            sketch[(hash >> 40) % SKETCH_BUCKETS] +=
                (hash >> 63 ? 1.0 : -1.0) * row_value(&row, at);
        }
        products -= squared_norm;
        count++;
    }
    for (int k = 0; k < SKETCH_BUCKETS; k++)
        products += sketch[k] * sketch[k];
    return products / (count * (count - 1));
}

/* Each rank's figure counts for its share of the rows. */
static double mean_over_ranks(const problem *task, double own) {
    double share = (double)task->rows->count / (double)task->all_rows;
    return ranks_total(task->ranks, share > 0 ? own * share : 0);
}

static row_scale own_scale(const problem *task, double *visits) {
    double norms[NORM_ROWS];
    for (int k = 0; k < NORM_ROWS; k++) {
        sparse_row row = row_at(task->rows, sampled_row(task, k));
        norms[k] = task->kernels->squared_norm(&row);
        *visits += 2 * (double)row.length;
    }
    qsort(norms, NORM_ROWS, sizeof *norms, descending);
    row_scale scale = {0};
    for (int k = 0; k < NORM_ROWS; k++)
        scale.squared_norm += fmin(norms[k], norms[2]) / NORM_ROWS;
    scale.mean_squared_norm = fmax(mean_product(task, norms[2]), scale.squared_norm / 300);
    return scale;
}

row_scale sample_scale(problem *task) {
    double visits = 0;
    row_scale own = task->rows->count > 0 ? own_scale(task, &visits) : (row_scale){0};
    problem_count_visits(task, visits);
    own.squared_norm = mean_over_ranks(task, own.squared_norm);
    own.mean_squared_norm = mean_over_ranks(task, own.mean_squared_norm);
    return own;
}

passel_status sample_light_share(problem *task, int heavy, double *share, passel_error *error) {
    /* Columns that share a bucket only blur the tail, which is summed anyway. */
    double *mass = calloc(COLUMN_BUCKETS, sizeof *mass);
    if (!mass)
        return FAIL_NO_MEMORY(error);
    double visits = 0;
    for (int k = 0; k < COLUMN_ROWS && task->rows->count > 0; k++) {
        sparse_row row = row_at(task->rows, sampled_row(task, k));
        for (int64_t at = 0; at < row.length; at++)
            mass[row.column[at] % COLUMN_BUCKETS] +=
                (double)row_value(&row, at) * row_value(&row, at);
        visits += (double)row.length;
    }
    problem_count_visits(task, visits);
    int filled = 0;
    for (int k = 0; k < COLUMN_BUCKETS; k++) {
        mass[filled] = mass[k];
        filled += mass[k] > 0;
    }
    qsort(mass, filled, sizeof *mass, descending);
    double sums[2] = {0};
    for (int k = 0; k < filled; k++)
        sums[k >= heavy] += mass[k];
    *share = mean_over_ranks(task, sums[1] > 0 ? sums[1] / (sums[0] + sums[1]) : 0);
    free(mass);
    return PASSEL_OK;
}
