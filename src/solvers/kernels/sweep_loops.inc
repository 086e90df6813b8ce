/* One worker's part of a float64 sweep. */
#include "base/search.h"
#include "solvers/remainder_loops.h"
#include "solvers/sweep_phase.h"

/* The cuts part all nonzeros evenly, so they part each row about evenly too. */
static int64_t likely_entry(const sparse_row *row, int64_t cut) {
    return row->length * cut / SWEEP_CUTS;
}

/* Searches outwards from the likely place, which touches few cache lines. */
static int64_t entries_below(const sweeper *sweep, const sparse_row *row, int64_t cut) {
    int64_t low = likely_entry(row, cut), high = low;
    uint32_t column = sweep->column_cuts[cut];
    for (int64_t reach = 8; low > 0 && row->column[low - 1] >= column; reach *= 2) {
        high = low;
        low = max_of(0, low - reach);
    }
    for (int64_t reach = 8; high < row->length && row->column[high] < column; reach *= 2) {
        low = high;
        high = min_of(row->length, high + reach);
    }
    return low + columns_below(row->column + low, high - low, column);
}

KERNEL_INLINE sparse_row row_within(const sweeper *sweep, int64_t i, span cuts) {
    const sparse_rows *rows = sweep->task->rows;
    sparse_row row = row_at(rows, i);
    if (span_size(cuts) == SWEEP_CUTS)
        return row;
    sparse_row ahead = row_at(rows, min_of(i + 3, rows->count - 1));
    int64_t first = likely_entry(&ahead, cuts.begin), last = likely_entry(&ahead, cuts.end);
    for (int64_t k = max_of(0, first - 32); k < last + 32; k += 16) {
        __builtin_prefetch(ahead.column + k, 0, 2);
        if (ahead.value)
            __builtin_prefetch(ahead.value + k, 0, 2);
    }
    int64_t begin = entries_below(sweep, &row, cuts.begin),
            end = entries_below(sweep, &row, cuts.end);
    return (sparse_row){row.column + begin, row.value ? row.value + begin : NULL, end - begin};
}

static void add_compensated(uint32_t column, double value, compensated weight, accumulator *into) {
    compensated term = exact_product(weight.sum, value);
    term.error += weight.error * value;
    compensated sum = compensated_add((compensated){into->sum[column], into->error[column]}, term);
    into->sum[column] = sum.sum;
    into->error[column] = sum.error;
}

static void add_remainders(const sweep_job *job, remainder_row rest, compensated weight,
                           accumulator *into) {
    for (int64_t k = 0; k < rest.length; k++) {
        if (rest.column[k] < into->columns.begin || rest.column[k] >= into->columns.end)
            continue;
        if (job->compensated)
            add_compensated(rest.column[k], rest.value[k], weight, into);
        else
            into->sum[rest.column[k]] += weight.sum * rest.value[k];
    }
}

KERNEL_INLINE void add_squares(sparse_row row, double scale, double *restrict sum) {
    if (has_no_gaps(&row)) {
        for (int64_t k = 0, first = row.column[0]; k < row.length; k++)
            sum[first + k] += scale * row.value[k] * row.value[k];
    } else {
        for (int64_t k = 0; k < row.length; k++)
            sum[row.column[k]] += scale * row.value[k] * row.value[k];
    }
}

KERNEL_INLINE void add_row(const sparse_rows *rows, const sweep_job *job, row_handling handling,
                           sparse_row row, int64_t i, double factor, accumulator *into) {
    bool careful = handling == ROWS_BY_CALLS;
    compensated weight = {job->weight[i] * factor, 0};
    if (job->weight_shift)
        weight = exact_sum(weight.sum, job->weight_shift[i]);
    if (careful && job->compensated) {
        for (int64_t k = 0; k < row.length; k++)
            add_compensated(row.column[k], row_value(&row, k), weight, into);
    } else if (job->squares && row.value) {
        add_squares(row, weight.sum, into->sum);
    } else if (careful) {
        add_double(&row, weight.sum, into->sum);
    } else {
        add_any_double(row, weight.sum, into->sum, handling == ROWS_OF_ONES);
    }
    /* Squares only shape a preconditioner. */
    if (careful && rows->remainders.start && !job->squares && !job->pattern)
        add_remainders(job, remainders_at(rows, i), weight, into);
    if (job->compensated || job->weight_shift)
        into->intercept = compensated_add(into->intercept, weight);
    else
        into->intercept.sum += weight.sum;
}

KERNEL_INLINE double multiply_row(const sparse_rows *rows, const double *vector,
                                  row_handling handling, sparse_row row, int64_t i) {
    if (handling != ROWS_BY_CALLS)
        return dot_any_double(row, vector, handling == ROWS_OF_ONES) + vector[rows->column_count];
    double product = dot_double(&row, vector) + vector[rows->column_count];
    return rows->remainders.start ? product + remainders_dot(remainders_at(rows, i), vector)
                                  : product;
}

KERNEL_INLINE int64_t sweep_rows_as(sweep_phase phase, row_handling handling, span own, span cuts,
                                    accumulator *into) {
    const problem *task = phase.sweep->task;
    const sparse_rows rows = *task->rows;
    const sweep_job job = phase.job;
    accumulator sums = *into;
    _Alignas(64) float filled[MOST_MASKED_COLUMNS];
    int64_t visits = 0;
    for (int64_t i = own.begin; i < own.end; i++) {
        bool adds_nothing = job.weight && job.weight[i] == 0 && !job.weight_shift;
        bool absent = task->row_weight && task->row_weight[i] == 0;
        if (absent || (adds_nothing && (job.times_product || !phase.multiply)))
            continue;
        sparse_row row =
            handling == ROWS_BY_CALLS ? row_within(phase.sweep, i, cuts) : row_at(&rows, i);
        visits += row.length;
        if (handling == ROWS_OF_VALUES && can_fill(&task->masks, row) && phase.multiply)
            job.product[i] = fill_and_dot_double(&task->masks, &rows, i, min_of(i + 2, own.end - 1),
                                                 &row, filled, job.vector) +
                             job.vector[rows.column_count];
        else if (handling == ROWS_OF_VALUES && can_fill(&task->masks, row))
            fill_and_dot_double(&task->masks, &rows, i, min_of(i + 2, own.end - 1), &row, filled,
                                NULL);
        else if (phase.multiply)
            job.product[i] = multiply_row(&rows, job.vector, handling, row, i);
        if (job.pattern)
            row.value = NULL;
        if (phase.accumulate && job.weight)
            add_row(&rows, &job, handling, row, i, job.times_product ? job.product[i] : 1, &sums);
    }
    *into = sums;
    return visits;
}

static int64_t sweep_rows(const sweep_phase *phase, span own, span cuts, accumulator *into) {
    const sparse_rows *rows = phase->sweep->task->rows;
    if (phase->job.compensated || phase->job.pattern || rows->remainders.start ||
        span_size(cuts) < SWEEP_CUTS)
        return sweep_rows_as(*phase, ROWS_BY_CALLS, own, cuts, into);
    return rows->value ? sweep_rows_as(*phase, ROWS_OF_VALUES, own, cuts, into)
                       : sweep_rows_as(*phase, ROWS_OF_ONES, own, cuts, into);
}
