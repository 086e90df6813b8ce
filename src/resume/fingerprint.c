#include "resume/identity.h"

#include "numa/machine.h"
#include "solvers/kernels.h"

#include <stdatomic.h>
/* A call into the library would cost more than a short row's hash. */
#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct {
    const passel_data *data;
    int worker_count;
    _Atomic uint64_t sum;
} hashing;

static uint64_t hash_remainders(const sparse_rows *rows, int64_t i, uint64_t hash) {
    const int64_t *start = rows->remainders.start;
    if (!start || start[i + 1] == start[i])
        return hash;
    const int64_t first = start[i], count = start[i + 1] - first;
    hash = XXH3_64bits_withSeed(rows->remainders.column + first, count * sizeof(uint32_t), hash);
    return XXH3_64bits_withSeed(rows->remainders.value + first, count * sizeof(double), hash);
}

/* Each array's hash seeds the next. Adding 0 makes a label of -0 the same as 0. */
static uint64_t hash_row(const passel_data *data, int64_t i) {
    const sparse_row row = row_at(&data->rows, i);
    const double place[] = {(double)(data->rows_before + i), data->label[i] + 0.0};
    uint64_t hash = XXH3_64bits_withSeed(row.column, row.length * sizeof *row.column,
                                         XXH3_64bits(place, sizeof place));
    if (row.value)
        hash = XXH3_64bits_withSeed(row.value, row.length * sizeof *row.value, hash);
    return hash_remainders(&data->rows, i, hash);
}

/* Each row's hash includes its number, so a plain sum keeps their order. */
static void hash_share(void *context, int worker) {
    hashing *job = context;
    span own = span_part((span){0, job->data->rows.count}, worker, job->worker_count);
    uint64_t sum = 0;
    for (int64_t i = own.begin; i < own.end; i++)
        sum += hash_row(job->data, i);
    job->sum += sum;
}

uint64_t rows_fingerprint(const team *workers, const passel_data *data) {
    hashing job = {data, workers->worker_count};
    team_run(workers, hash_share, &job);
    rank_set *ranks = workers->machine->ranks;
    uint64_t own = job.sum, sum = 0;
    const uint64_t *shares = ranks_gather(ranks, &own, sizeof own);
    for (int rank = 0; rank < ranks_count(ranks); rank++)
        sum += shares[rank];
    const feature_table *features = data->features;
    return XXH3_64bits_withSeed(features->index, features->count * sizeof *features->index, sum);
}
