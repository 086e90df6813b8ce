#include "validation/folds.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"

#include <inttypes.h>

enum { DEFAULT_FOLDS = 5, ALWAYS_TRAINS = -1, FOLD_STREAM = 0x666f6c64 };

typedef struct {
    const population *all;
    int64_t row_count, stratum_count;
    int32_t *stratum; /* by row: its class, 0 in regression, or -1 without weight */
    int64_t *stratum_start, *by_stratum;
    int32_t *fold; /* by row */
} splitter;

/* A counting sort of the rows whose key is not negative. `start` has key_count + 2 zeros. */
static void group_rows(const int32_t *key, int64_t row_count, int64_t key_count, int64_t *start,
                       int64_t *rows) {
    for (int64_t i = 0; i < row_count; i++)
        if (key[i] >= 0)
            start[key[i] + 2]++;
    for (int64_t k = 0; k < key_count; k++)
        start[k + 2] += start[k + 1];
    for (int64_t i = 0; i < row_count; i++)
        if (key[i] >= 0)
            rows[start[key[i] + 1]++] = i;
}

static void find_strata(const splitter *job) {
    const population *all = job->all;
    for (int64_t i = 0; i < job->row_count; i++) {
        job->fold[i] = ALWAYS_TRAINS;
        if (population_weight(all, i) == 0)
            job->stratum[i] = -1;
        else if (all->class_count > 0)
            job->stratum[i] = (int32_t)place_of(all->data->label[i], all->labels, all->class_count);
    }
    group_rows(job->stratum, job->row_count, job->stratum_count, job->stratum_start,
               job->by_stratum);
}

/* Deals each class round the folds, going on where the last class stopped, so that the folds match
 * in size and in classes. A class's only row is needed for training. */
static passel_status deal_folds(const splitter *job, uint64_t seed, fold_set *folds,
                                passel_error *error) {
    random_stream random = random_open(seed, FOLD_STREAM);
    int64_t dealt = 0;
    for (int64_t k = 0; k < job->stratum_count; k++) {
        int64_t *rows = job->by_stratum + job->stratum_start[k];
        int64_t count = job->stratum_start[k + 1] - job->stratum_start[k];
        folds->rare_classes += count < folds->count;
        random_shuffle(&random, rows, count);
        for (int64_t i = 0; count > 1 && i < count; i++)
            job->fold[rows[i]] = (int32_t)(dealt++ % folds->count);
    }
    if (dealt >= folds->count)
        return PASSEL_OK;
    return FAIL(error, PASSEL_BAD_DATA,
                "%s: %" PRId64 " rows can be held out, too few for %d folds", job->all->data->name,
                dealt, folds->count);
}

/* Numbers the folds in use from 0, in the order of the given numbers. */
static passel_status adopt_folds(const splitter *job, const int32_t *given, fold_set *folds,
                                 passel_error *error) {
    int32_t rank[PASSEL_MAX_FOLDS + 1] = {0};
    for (int64_t i = 0; i < job->row_count; i++) {
        if (given[i] < ALWAYS_TRAINS || given[i] > PASSEL_MAX_FOLDS)
            return FAIL(error, PASSEL_BAD_USAGE,
                        "row %" PRId64 " has fold %d, not one from -1 to %d", i + 1, given[i],
                        PASSEL_MAX_FOLDS);
        if (given[i] >= 0 && job->stratum[i] >= 0)
            rank[given[i]] = 1;
    }
    folds->count = 0;
    for (int number = 0; number <= PASSEL_MAX_FOLDS; number++)
        rank[number] = rank[number] ? folds->count++ : ALWAYS_TRAINS;
    for (int64_t i = 0; i < job->row_count; i++)
        if (given[i] >= 0 && job->stratum[i] >= 0)
            job->fold[i] = rank[given[i]];
    return folds->count > 0 ? PASSEL_OK
                            : FAIL(error, PASSEL_BAD_DATA, "%s: the given folds hold no row out",
                                   job->all->data->name);
}

static passel_status check_stratum_trains(const splitter *job, int64_t stratum,
                                          const int32_t *given, passel_error *error) {
    const int64_t *rows = job->by_stratum + job->stratum_start[stratum];
    for (int64_t i = 0; i < job->stratum_start[stratum + 1] - job->stratum_start[stratum]; i++)
        if (given[rows[i]] == ALWAYS_TRAINS || given[rows[i]] != given[rows[0]])
            return PASSEL_OK;
    const population *all = job->all;
    if (all->class_count == 0)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: fold %d has every row, and leaves none to train on", all->data->name,
                    given[rows[0]]);
    return FAIL(error, PASSEL_BAD_DATA,
                "%s: fold %d has every row of class %.15g, and leaves none to train on; move some, "
                "or give them fold -1",
                all->data->name, given[rows[0]], all->labels[stratum]);
}

static passel_status choose_folds(const splitter *job, const int32_t *given, uint64_t seed,
                                  fold_set *folds, passel_error *error) {
    find_strata(job);
    if (!given)
        return deal_folds(job, seed, folds, error);
    passel_status status = adopt_folds(job, given, folds, error);
    for (int64_t k = 0; k < job->stratum_count && !status; k++)
        status = check_stratum_trains(job, k, given, error);
    return status;
}

passel_status folds_make(const population *all, const passel_cv_options *plan, uint64_t seed,
                         arena *memory, fold_set *folds, passel_error *error) {
    arena scratch = {0};
    const int64_t rows = all->data->rows.count, strata = max_of(all->class_count, 1);
    splitter job = {all,
                    rows,
                    strata,
                    .stratum = ARENA_ARRAY(&scratch, int32_t, rows),
                    .stratum_start = ARENA_ARRAY(&scratch, int64_t, strata + 2),
                    .by_stratum = ARENA_ARRAY(&scratch, int64_t, rows),
                    .fold = ARENA_ARRAY(&scratch, int32_t, rows)};
    *folds = (fold_set){.count = plan->folds ? plan->folds : DEFAULT_FOLDS,
                        .start = ARENA_ARRAY(memory, int64_t, PASSEL_MAX_FOLDS + 3),
                        .rows = ARENA_ARRAY(memory, int64_t, rows)};
    passel_status status = scratch.failed || memory->failed
                               ? FAIL_NO_MEMORY(error)
                               : choose_folds(&job, plan->fold_of_row, seed, folds, error);
    if (!status)
        group_rows(job.fold, rows, folds->count, folds->start, folds->rows);
    arena_release(&scratch);
    return status;
}
