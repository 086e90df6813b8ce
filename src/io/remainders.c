#include "io/remainders.h"

#include "base/numbers.h"
#include "io/low_parts.h"
#include "ranks/all_reduce.h"

#include <stdatomic.h>

typedef enum { UNJUDGED, SPREAD, KEPT } column_state;

/* A column is also kept if rounding moves any value of it further than this. */
static const double TOLERATED[] = {[UNJUDGED] = 0x1p-14, [SPREAD] = 0x1p-5, [KEPT] = INFINITY};

typedef struct {
    const team *workers;
    passel_data *data;
    exact_source exact;
    _Atomic uint8_t *state; /* by column */
    atomic_bool needed, failed;
    int64_t *start;
    uint32_t *column; /* NULL while counting */
    double *value;
} keeping;

typedef struct {
    keeping *job;
    bool (*concerns)(const keeping *job, span entries);
    void (*visit)(keeping *job, int64_t row, const double *exact);
} row_pass;

static void pass_rows(void *context, int worker) {
    const row_pass *pass = context;
    keeping *job = pass->job;
    const sparse_rows *rows = &job->data->rows;
    const span own = span_part((span){0, rows->count}, worker, job->workers->worker_count);
    buffer exact = {0};
    for (int64_t i = own.begin; i < own.end; i++) {
        const span entries = {rows->start[i], rows->start[i + 1]};
        if (!pass->concerns(job, entries))
            continue;
        if (!BUFFER_RESERVE(&exact, double, span_size(entries))) {
            job->failed = true;
            break;
        }
        job->exact.read_row(job->exact.context, i, exact.data);
        pass->visit(job, i, exact.data);
    }
    buffer_release(&exact);
}

static column_state state_of(const keeping *job, int64_t entry) {
    return atomic_load_explicit(&job->state[job->data->rows.column[entry]], memory_order_relaxed);
}

static bool has_extreme_entry(const keeping *job, span entries) {
    const float *value = job->data->rows.value;
    const uint32_t *low = job->data->low;
    uint32_t found = 0;
    for (int64_t k = entries.begin; value && k < entries.end; k++)
        found |= (fabsf(value[k]) >= LARGE_VALUE) | (fabsf(value[k]) <= FLT_MIN);
    for (int64_t k = entries.begin; low && k < entries.end; k++)
        found |= low[k] & LOW_HOLDS_BITS;
    return found;
}

static void judge_rounding(keeping *job, int64_t row, const double *exact) {
    const sparse_rows *rows = &job->data->rows;
    for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++, exact++) {
        const double error = fabs(*exact - (float)*exact);
        const bool coarse = error > TOLERATED[UNJUDGED] && error > TOLERATED[state_of(job, k)];
        if (coarse)
            job->state[rows->column[k]] = KEPT;
        if ((coarse || fabs(*exact) < FLT_MIN) && !job->needed)
            job->needed = true;
    }
}

static bool has_entries(const keeping *job, span entries) {
    (void)job;
    return span_size(entries) > 0;
}

/* Only a value below float32's range has its rounding changed: to 0. */
static void list_remainders(keeping *job, int64_t row, const double *exact) {
    const sparse_rows *rows = &job->data->rows;
    int64_t at = job->column ? job->start[row] : 0;
    for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++, exact++) {
        const bool tiny = fabs(*exact) < FLT_MIN;
        if (!tiny && (state_of(job, k) != KEPT || *exact == (float)*exact))
            continue;
        if (job->column) {
            job->column[at] = rows->column[k];
            job->value[at] = tiny ? *exact : *exact - (float)*exact;
        }
        if (job->column && tiny)
            ((float *)job->data->values.data)[k] = 0;
        at++;
    }
    if (!job->column)
        job->start[row + 1] = at;
}

/* A column that any rank keeps is kept by all. */
static bool agree_on_columns(const keeping *job, rank_set *ranks, arena *memory) {
    const int64_t columns = job->data->rows.column_count;
    float *votes = ARENA_ARRAY(memory, float, columns);
    if (ranks_any(ranks, !votes) || !votes)
        return false;
    for (int64_t j = 0; j < columns; j++)
        votes[j] = job->state[j] == KEPT;
    all_reduce(ranks, (rank_group){0}, ALL_REDUCE_AUTO,
               (number_array){votes, columns, NUMBER_FLOAT});
    for (int64_t j = 0; j < columns; j++)
        job->state[j] = votes[j] > 0 ? KEPT : SPREAD;
    return true;
}

/* Values that all round to 1 may still differ. */
static bool spell_out_ones(passel_data *data) {
    const int64_t entries = rows_nonzeros(&data->rows);
    if (!BUFFER_RESERVE(&data->values, float, entries))
        return false;
    for (int64_t k = 0; k < entries; k++)
        ((float *)data->values.data)[k] = 1;
    data->rows.value = data->values.data;
    return true;
}

static bool store_remainders(keeping *job, rank_set *ranks) {
    passel_data *data = job->data;
    const int64_t rows = data->rows.count;
    row_pass pass = {job, has_entries, list_remainders};
    if (BUFFER_RESERVE(&data->remainder_starts, int64_t, rows + 1)) {
        job->start = data->remainder_starts.data;
        team_run(job->workers, pass_rows, &pass);
    }
    if (ranks_any(ranks, !job->start || job->failed) || !job->start)
        return false;
    for (int64_t i = 0; i < rows; i++)
        job->start[i + 1] += job->start[i];
    if (!ranks_any(ranks, job->start[rows] > 0)) {
        buffer_release(&data->remainder_starts);
        return true;
    }
    if (!BUFFER_RESERVE(&data->remainder_columns, uint32_t, job->start[rows]) ||
        !BUFFER_RESERVE(&data->remainder_values, double, job->start[rows]))
        return false;
    job->column = data->remainder_columns.data;
    job->value = data->remainder_values.data;
    team_run(job->workers, pass_rows, &pass);
    data->rows.remainders = (row_remainders){job->start, job->column, job->value};
    return !job->failed && (data->rows.value || spell_out_ones(data));
}

/* Most data needs no state for each column, and no pass over its rows. */
static void choose_columns(keeping *job, rank_set *ranks, arena *memory) {
    const sparse_rows *rows = &job->data->rows;
    const column_survey found = crowding_survey(rows, job->exact, memory);
    job->needed = found.crowded_count > 0;
    if (ranks_any(ranks, job->needed || job->exact.has_extreme_values))
        job->state = ARENA_ARRAY(memory, _Atomic uint8_t, rows->column_count);
    if (!job->state || memory->failed)
        return;
    for (int64_t k = 0; k < found.spread_count; k++)
        job->state[found.spread[k]] = SPREAD;
    for (int64_t k = 0; k < found.crowded_count; k++)
        job->state[found.crowded[k]] = KEPT;
    if (job->exact.has_extreme_values)
        team_run(job->workers, pass_rows, &(row_pass){job, has_extreme_entry, judge_rounding});
}

bool remainders_keep(const team *workers, rank_set *ranks, passel_data *data, exact_source exact) {
    arena memory = {0};
    keeping job = {workers, data, exact};
    choose_columns(&job, ranks, &memory);
    bool done = !ranks_any(ranks, memory.failed || job.failed);
    if (done && ranks_any(ranks, job.needed) && job.state)
        done = (!ranks || agree_on_columns(&job, ranks, &memory)) && store_remainders(&job, ranks);
    arena_release(&memory);
    return done;
}

static void join_values(const sparse_rows *rows, const uint32_t *low, int64_t row, double *values) {
    for (int64_t k = rows->start[row]; k < rows->start[row + 1]; k++)
        *values++ = rows->value ? value_join((split_value){rows->value[k], low ? low[k] : 0}) : 1;
}

static void join_row(const void *context, int64_t row, double *values) {
    const passel_data *data = context;
    join_values(&data->rows, data->low, row, values);
}

exact_source split_values_of(const passel_data *data, bool has_extreme_values) {
    return (exact_source){data, join_row, has_extreme_values};
}

void rows_exact_row(const sparse_rows *rows, bool keeps_digits, const uint32_t *low, int64_t row,
                    double *values) {
    const row_remainders *rest = &rows->remainders;
    const int64_t first = rows->start[row];
    if (keeps_digits)
        join_values(rows, low, row, values);
    for (int64_t k = first; !keeps_digits && k < rows->start[row + 1]; k++)
        values[k - first] = rows->value ? rows->value[k] : 1;
    if (!rest->start || !rows->value)
        return;
    for (int64_t at = rest->start[row], k = first; at < rest->start[row + 1]; at++) {
        while (rows->column[k] != rest->column[at])
            k++;
        values[k - first] = rows->value[k] + rest->value[at];
    }
}
