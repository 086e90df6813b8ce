#include "engine/centring.h"

#include "base/random.h"
#include "io/low_parts.h"
#include "solvers/compensated.h"
#include "solvers/remainder_loops.h"

/* Values get an origin if their median is FAR_FACTOR times the spread of the nearer half around it.
 */
enum { SAMPLED_ROWS = 63, FAR_FACTOR = 256 };

typedef struct {
    uint32_t column;
    double value;
} sampled_entry;

/* 0 if the values need none. Those that `count` falls short of the sample by are zeros. */
static double origin_of(double *values, int64_t count, int64_t sampled) {
    if (2 * count <= sampled)
        return 0;
    memset(values + count, 0, (sampled - count) * sizeof *values);
    qsort(values, sampled, sizeof *values, compare_doubles);
    const double median = values[sampled / 2];
    int64_t near = 0;
    for (int64_t k = 0; k < sampled; k++)
        near += fabs(values[k] - median) * FAR_FACTOR < fabs(median);
    return 2 * near > sampled ? median : 0;
}

static int by_column(const void *left, const void *right) {
    const sampled_entry *a = left, *b = right;
    return (a->column > b->column) - (a->column < b->column);
}

/* The row's entries that are large or have a remainder. `entries` may be NULL, to count them. */
static int64_t sample_row(const sparse_rows *rows, int64_t i, sampled_entry *entries) {
    const sparse_row row = row_at(rows, i);
    const remainder_row rest = remainders_at(rows, i);
    int64_t count = 0;
    for (int64_t k = 0, at = 0; row.value && k < row.length; k++) {
        const bool kept = at < rest.length && rest.column[at] == row.column[k];
        const double value = row.value[k] + (kept ? rest.value[at++] : 0);
        if (!kept && fabs(value) < LARGE_VALUE)
            continue;
        if (entries)
            entries[count] = (sampled_entry){row.column[k], value};
        count++;
    }
    return count;
}

static int64_t sampled_row(const sparse_rows *rows, int64_t ordinal) {
    return rows->count <= SAMPLED_ROWS ? ordinal : random_spread(ordinal, rows->count);
}

/* Returns the number of columns that have an origin, which then lead `*found`. */
static int64_t find_column_origins(const sparse_rows *rows, sampled_entry **found, arena *memory) {
    const int64_t sampled = min_of(rows->count, SAMPLED_ROWS);
    int64_t total = 0, count = 0;
    for (int64_t k = 0; k < sampled; k++)
        total += sample_row(rows, sampled_row(rows, k), NULL);
    sampled_entry *entries = *found = total ? ARENA_ARRAY(memory, sampled_entry, total) : NULL;
    if (!entries)
        return 0;
    for (int64_t k = 0, at = 0; k < sampled; k++)
        at += sample_row(rows, sampled_row(rows, k), entries + at);
    qsort(entries, total, sizeof *entries, by_column);
    for (int64_t at = 0; at < total;) {
        double values[SAMPLED_ROWS];
        const uint32_t column = entries[at].column;
        int64_t present = 0;
        for (; at < total && entries[at].column == column; at++)
            values[present++] = entries[at].value;
        entries[count] = (sampled_entry){column, origin_of(values, present, sampled)};
        count += entries[count].value != 0;
    }
    return count;
}

static double find_label_origin(const passel_data *data) {
    double values[SAMPLED_ROWS];
    const int64_t sampled = min_of(data->rows.count, SAMPLED_ROWS);
    for (int64_t k = 0; k < sampled; k++)
        values[k] = data->label[sampled_row(&data->rows, k)];
    return origin_of(values, sampled, sampled);
}

static int fullest_rank(rank_set *ranks, int64_t own_rows) {
    const int64_t *rows = ranks_gather(ranks, &own_rows, sizeof own_rows);
    int fullest = 0;
    for (int rank = 1; rank < ranks_count(ranks); rank++)
        fullest = rows[rank] > rows[fullest] ? rank : fullest;
    return fullest;
}

/* Any origins are right if all ranks have the same, so one rank chooses. */
static origins find_origins(problem *task, const passel_data *data) {
    const int root = fullest_rank(task->ranks, data->rows.count);
    origins found = {0};
    sampled_entry *entries = NULL;
    if (ranks_own(task->ranks) == root) {
        found.count = find_column_origins(&data->rows, &entries, &task->memory);
        found.label = task->loss == LOSS_SQUARED ? find_label_origin(data) : 0;
    }
    ranks_broadcast(task->ranks, &found, sizeof found, root);
    if (found.count == 0)
        return found;
    uint32_t *column = ARENA_ARRAY(&task->memory, uint32_t, found.count);
    double *value = ARENA_ARRAY(&task->memory, double, found.count);
    if (ranks_any(task->ranks, task->memory.failed) || !column || !value) {
        task->memory.failed = true;
        return (origins){0};
    }
    for (int64_t k = 0; entries && k < found.count; k++) {
        column[k] = entries[k].column;
        value[k] = entries[k].value;
    }
    ranks_broadcast(task->ranks, column, found.count * (int64_t)sizeof *column, root);
    ranks_broadcast(task->ranks, value, found.count * (int64_t)sizeof *value, root);
    return (origins){found.count, column, value, found.label};
}

typedef struct {
    const problem *task;
    const sparse_rows *rows;
    int64_t *start, *remainder_start;
    float *value;     /* NULL while counting */
    uint32_t *column; /* also NULL if no row gains an entry */
    uint32_t *remainder_column;
    double *remainder;
} centring;

typedef struct {
    int64_t entry, remainder;
} place;

static void put_entry(const centring *job, place *at, uint32_t column, compensated exact) {
    const float value =
        fabs(exact.sum) < FLT_MIN ? 0 : (float)clamped(exact.sum, -FLT_MAX, FLT_MAX);
    const double remainder = exact.sum - value + exact.error;
    if (job->column)
        job->column[at->entry] = column;
    if (job->value)
        job->value[at->entry] = value;
    if (job->value && remainder != 0) {
        job->remainder_column[at->remainder] = column;
        job->remainder[at->remainder] = remainder;
    }
    at->entry++;
    at->remainder += remainder != 0;
}

/* Copies the entries from `k` on that lie below `column`. Returns the next. */
static int64_t put_run(const centring *job, place *at, sparse_row row, int64_t k, uint32_t column) {
    int64_t end = k;
    for (int64_t left = row.length - k; left > 0; left /= 2)
        end += row.column[end + left / 2] < column ? left - left / 2 : 0;
    if (job->column)
        memcpy(job->column + at->entry, row.column + k, (end - k) * sizeof *row.column);
    if (job->value && row.value)
        memcpy(job->value + at->entry, row.value + k, (end - k) * sizeof *row.value);
    at->entry += end - k;
    return end;
}

static place centre_row(const centring *job, int64_t i, place at) {
    const origins *from = &job->task->origins;
    const sparse_row row = row_at(job->rows, i);
    const remainder_row rest = remainders_at(job->rows, i);
    for (int64_t k = 0, r = 0, o = 0;;) {
        const uint32_t with_origin = o < from->count ? from->column[o] : UINT32_MAX;
        const uint32_t with_remainder = r < rest.length ? rest.column[r] : UINT32_MAX;
        const uint32_t column = (uint32_t)min_of(with_origin, with_remainder);
        k = put_run(job, &at, row, k, column);
        if (column == UINT32_MAX)
            return at;
        double value = k < row.length && row.column[k] == column ? row_value(&row, k++) : 0;
        value += column == with_remainder ? rest.value[r++] : 0;
        put_entry(job, &at, column,
                  exact_sum(value, column == with_origin ? -from->value[o++] : 0));
    }
}

static void centre_part(void *context, int worker) {
    const centring *job = context;
    const span own =
        span_part((span){0, job->rows->count}, worker, job->task->workers->worker_count);
    for (int64_t i = own.begin; i < own.end; i++) {
        if (job->value) {
            centre_row(job, i, (place){job->start[i], job->remainder_start[i]});
            continue;
        }
        const place size = centre_row(job, i, (place){0});
        job->start[i + 1] = size.entry;
        job->remainder_start[i + 1] = size.remainder;
    }
}

static void centre_rows(problem *task, sparse_rows *rows) {
    arena *memory = &task->memory;
    centring job = {task, rows, ARENA_ARRAY(memory, int64_t, rows->count + 1 + BUFFER_SLACK),
                    ARENA_ARRAY(memory, int64_t, rows->count + 1)};
    const bool ready = job.start && job.remainder_start;
    if (ready)
        team_run(task->workers, centre_part, &job);
    for (int64_t i = 0; ready && i < rows->count; i++) {
        job.start[i + 1] += job.start[i];
        job.remainder_start[i + 1] += job.remainder_start[i];
    }
    const int64_t remainders = ready ? job.remainder_start[rows->count] : 0;
    const bool has_remainders = ranks_any(task->ranks, remainders > 0);
    if (!ready)
        return;
    const int64_t entries = job.start[rows->count];
    job.value = ARENA_ARRAY(memory, float, entries + BUFFER_SLACK);
    if (entries > rows_nonzeros(rows))
        job.column = ARENA_ARRAY(memory, uint32_t, entries + BUFFER_SLACK);
    job.remainder_column = ARENA_ARRAY(memory, uint32_t, remainders);
    job.remainder = ARENA_ARRAY(memory, double, remainders);
    if (memory->failed)
        return;
    team_run(task->workers, centre_part, &job);
    *rows = (sparse_rows){
        rows->count,
        rows->column_count,
        job.start,
        job.column ? job.column : rows->column,
        job.value,
        {has_remainders ? job.remainder_start : NULL, job.remainder_column, job.remainder}};
}

void centre_data(problem *task, passel_data *data) {
    if (!task->intercept)
        return;
    task->origins = find_origins(task, data);
    if (task->origins.count > 0)
        centre_rows(task, &data->rows);
    if (task->origins.label == 0)
        return;
    double *label = ARENA_ARRAY(&task->memory, double, data->rows.count + BUFFER_SLACK);
    for (int64_t i = 0; label && i < data->rows.count; i++)
        label[i] = data->label[i] - task->origins.label;
    data->label = label;
}

void centring_undo(const problem *task, passel_model *model) {
    const int64_t features = model->features->count;
    for (int64_t k = 0; origins_exist(&task->origins) && k < model->vector_count; k++) {
        double *weights = model_vector(model, k);
        weights[features] = origins_plain_intercept(&task->origins, weights, features);
    }
}

void centring_redo(const problem *task, passel_model *model) {
    const int64_t features = model->features->count;
    for (int64_t k = 0; origins_exist(&task->origins) && k < model->vector_count; k++) {
        double *weights = model_vector(model, k);
        weights[features] = origins_centred_intercept(&task->origins, weights, features);
    }
}
