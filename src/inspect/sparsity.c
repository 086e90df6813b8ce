/* Hogwild!'s measures. Counting every row's conflicts is quadratic, so rho comes from probe rows:
 * each is one bit of a mask on its features, and one pass counts the conflicts of all 64. */
#include "inspect/inspect.h"

#include "base/numbers.h"
#include "base/random.h"
#include "engine/conflicts.h"

#include <string.h>

enum { PROBES = PASSEL_PROBE_ROWS };

typedef struct {
    int64_t row;
    int64_t bound;     /* on `conflicts`, from its features' frequencies */
    int64_t conflicts; /* rows that share a feature with it, itself included */
} probe;

static int64_t conflict_bound(const inspector *job, int64_t row) {
    const sparse_rows *rows = job->rows;
    int64_t bound = rows->start[row + 1] > rows->start[row];
    for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++)
        bound += job->holders[rows->column[k]] - 1;
    return bound;
}

/* The PROBES + 1 rows with the highest bounds, highest first. */
static void pick_likeliest(const inspector *job, probe *best) {
    for (int64_t row = 0; row < job->rows->count; row++) {
        probe next = {row, conflict_bound(job, row)};
        if (next.bound <= best[PROBES].bound)
            continue;
        int at = PROBES;
        for (; at > 0 && best[at - 1].bound < next.bound; at--)
            best[at] = best[at - 1];
        best[at] = next;
    }
}

static void count_conflicts(const sparse_rows *rows, uint64_t *masks, probe *probes, int count) {
    memset(masks, 0, rows->column_count * sizeof *masks);
    for (int p = 0; p < count; p++)
        for (int64_t k = rows->start[probes[p].row]; k < rows->start[probes[p].row + 1]; k++)
            masks[rows->column[k]] |= UINT64_C(1) << p;
    for (int64_t row = 0; row < rows->count; row++) {
        uint64_t met = 0;
        for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++)
            met |= masks[rows->column[k]];
        for (; met; met &= met - 1)
            probes[__builtin_ctzll(met)].conflicts++;
    }
}

void inspect_sparsity(const inspector *job, passel_sparsity *found) {
    const sparse_rows *rows = job->rows;
    uint64_t *masks = ARENA_ARRAY(job->scratch, uint64_t, rows->column_count);
    if (!masks)
        return;
    int count = (int)min_of(rows->count, PROBES);
    probe likeliest[PROBES + 1] = {0}, drawn[PROBES] = {0};
    pick_likeliest(job, likeliest);
    count_conflicts(rows, masks, likeliest, count);
    random_stream stream = random_open(job->seed, 0);
    uint64_t key = random_bits(&stream);
    for (int p = 0; p < count; p++)
        drawn[p].row = random_permuted(key, p, rows->count);
    count_conflicts(rows, masks, drawn, count);

    int64_t most = 0, total = 0, longest = 0, commonest = 0;
    for (int p = 0; p < count; p++) {
        most = max_of(most, max_of(likeliest[p].conflicts, drawn[p].conflicts));
        total += drawn[p].conflicts;
    }
    for (int64_t row = 0; row < rows->count; row++)
        longest = max_of(longest, rows->start[row + 1] - rows->start[row]);
    for (int64_t j = 0; j < rows->column_count; j++)
        commonest = max_of(commonest, job->holders[j]);
    int64_t unprobed = min_of(likeliest[PROBES].bound, rows->count);
    double all = (double)rows->count;
    *found = (passel_sparsity){.omega = longest,
                               .delta = (double)commonest / all,
                               .rho = (double)most / all,
                               .rho_at_most = (double)max_of(most, unprobed) / all,
                               .mean_rho = (double)total / count / all,
                               .shared_features = conflicts_density(rows, job->holders)};
}
