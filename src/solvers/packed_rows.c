#include "solvers/packed_rows.h"

#include "base/error.h"
#include "solvers/kernels/lanes.h"
#include "solvers/remainder_loops.h"

/* Rows are sorted by length within tiles that stay in the cache. */
enum { TILE_ROWS = 1024, TILE_NONZEROS = 1 << 15, LENGTH_CLASSES = 64 };

struct packed_row {
    int16_t offset; /* from its position to its number */
    uint16_t groups;
};

/* The workers' sums may take a quarter of the spare memory. */
static int64_t most_columns(const problem *task) {
    int64_t affordable = problem_spare_bytes(task) / 4 / 12 / task->workers->worker_count;
    return min_of(task->rows->column_count, min_of(affordable, PACKED_MOST_COLUMNS));
}

void packed_rows_start(packed_rows *packed, problem *task, int64_t bytes, arena *memory) {
    const sparse_rows *rows = task->rows;
    int workers = task->workers->worker_count;
    int64_t entry_bytes = sizeof(uint16_t) + (rows->value ? sizeof(float) : 0);
    int64_t affordable = max_of(0, bytes - rows->count * 4) / entry_bytes / workers;
    int64_t largest = 0;
    for (int worker = 0; worker < workers; worker++) {
        span own = problem_rows_of(task, worker);
        largest = max_of(largest, rows->start[own.end] - rows->start[own.begin] +
                                      (PACKED_GROUP - 1) * span_size(own));
    }
    *packed = (packed_rows){.task = task, .capacity = min_of(affordable, largest)};
    packed->place_of = ARENA_ARRAY(memory, uint16_t, rows->column_count);
    packed->rows = ARENA_ARRAY(memory, struct packed_row, rows->count);
    packed->places = arena_take_slab(memory, workers, packed->capacity, sizeof(uint16_t));
    if (rows->value)
        packed->values = arena_take_slab(memory, workers, packed->capacity, sizeof(float));
    packed->sums =
        arena_take_slab(memory, workers, most_columns(task) + PACKED_GROUP, sizeof(double));
}

typedef struct {
    span rows;
    uint32_t *kept; /* the chosen entries, counted from the tile's first */
    int32_t first_kept[TILE_ROWS + 1];
    int16_t order[TILE_ROWS];
} tile;

static int64_t groups_in(const tile *part, int64_t k) {
    return (part->first_kept[k + 1] - part->first_kept[k] + PACKED_GROUP - 1) / PACKED_GROUP;
}

static void filter_tile(const packed_rows *packed, tile *part, int64_t last_row) {
    const sparse_rows *rows = packed->task->rows;
    const uint64_t *bits = packed->columns.bits;
    int64_t i = part->rows.begin, origin = rows->start[i], count = 0;
    const uint32_t *column = rows->column + origin;
    uint32_t *kept = part->kept;
    last_row = min_of(last_row, i + TILE_ROWS);
    for (; i < last_row && rows->start[i] - origin < TILE_NONZEROS; i++) {
        int64_t end = row_weight(&packed->task->smooth, i) > 0 ? rows->start[i + 1] - origin : 0;
#pragma GCC unroll 4
        for (int64_t k = rows->start[i] - origin; k < end; k++) {
            kept[count] = (uint32_t)k;
            count += (int64_t)(bits[column[k] / 64] >> column[k] % 64 & 1);
        }
        part->first_kept[i + 1 - part->rows.begin] = (int32_t)count;
    }
    part->rows.end = i;
}

/* Returns the entries that the tile needs. */
static int64_t sort_tile(tile *part) {
    int16_t next[LENGTH_CLASSES + 1] = {0};
    int64_t groups = 0;
    for (int64_t k = 0; k < span_size(part->rows); k++) {
        groups += groups_in(part, k);
        next[min_of(groups_in(part, k), LENGTH_CLASSES - 1) + 1]++;
    }
    for (int length = 1; length < LENGTH_CLASSES; length++)
        next[length] = (int16_t)(next[length] + next[length - 1]);
    for (int64_t k = 0; k < span_size(part->rows); k++)
        part->order[next[min_of(groups_in(part, k), LENGTH_CLASSES - 1)]++] = (int16_t)k;
    return groups * PACKED_GROUP;
}

static void copy_tile(const packed_rows *packed, const tile *part, int worker, int64_t used) {
    sparse_row source = row_at(packed->task->rows, part->rows.begin);
    uint16_t *place = arena_part(packed->places, worker);
    float *value = source.value ? arena_part(packed->values, worker) : NULL;
    for (int64_t position = 0; position < span_size(part->rows); position++) {
        int64_t k = part->order[position], groups = groups_in(part, k);
        packed->rows[part->rows.begin + position] =
            (struct packed_row){(int16_t)(k - position), (uint16_t)groups};
        for (int64_t at = part->first_kept[k]; at < part->first_kept[k + 1]; at++, used++) {
            place[used] = packed->place_of[source.column[part->kept[at]]];
            if (value)
                value[used] = source.value[part->kept[at]];
        }
        for (; used % PACKED_GROUP; used++)
            place[used] = (uint16_t)(packed->columns.count + used % PACKED_GROUP);
    }
}

typedef struct {
    const packed_rows *packed;
    arena_slab kept; /* by worker */
} filling;

enum { VISITS, KEPT, OVERFLOWS };

static void fill_rows(void *context, int worker) {
    const filling *job = context;
    const packed_rows *packed = job->packed;
    const int64_t *start = packed->task->rows->start;
    span own = problem_rows_of(packed->task, worker);
    tile part = {.rows = {own.begin, own.begin}, .kept = arena_part(job->kept, worker)};
    tally found = {0};
    for (int64_t used = 0; part.rows.end < own.end && found.sum[OVERFLOWS] == 0;) {
        part.rows.begin = part.rows.end;
        filter_tile(packed, &part, own.end);
        int64_t entries = sort_tile(&part);
        if (used + entries <= packed->capacity)
            copy_tile(packed, &part, worker, used);
        else
            found.sum[OVERFLOWS] = 1;
        used += entries;
        found.sum[KEPT] += part.first_kept[span_size(part.rows)];
    }
    found.sum[VISITS] = (double)(start[part.rows.end] - start[own.begin]);
    packed->task->tallies[worker] = found;
}

passel_status packed_rows_fill(packed_rows *packed, column_choice columns, bool *fits,
                               passel_error *error) {
    problem *task = packed->task;
    *fits = false;
    if (columns.count > most_columns(task))
        return PASSEL_OK;
    packed->columns = columns;
    for (int64_t place = 0; place < columns.count; place++)
        packed->place_of[columns.feature[place]] = (uint16_t)place;
    arena scratch = {0};
    int64_t most_kept = min_of(TILE_NONZEROS, rows_nonzeros(task->rows)) + columns.count + 1;
    filling job = {packed, arena_take_slab(&scratch, task->workers->worker_count, most_kept,
                                           sizeof(uint32_t))};
    bool failed = scratch.failed;
    if (!failed) {
        team_run(task->workers, fill_rows, &job);
        tally found = problem_rows_total(task);
        task->visits += found.sum[VISITS];
        packed->nonzeros = found.sum[KEPT];
        *fits = found.sum[OVERFLOWS] == 0;
    }
    arena_release(&scratch);
    return failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

typedef struct {
    const uint16_t *place;
    const float *value;
    int64_t length;
} entries;

typedef struct {
    size_t place[PACKED_GROUP];
} group;

/* From one load: the loops are bound by their loads. */
KERNEL_INLINE group group_at(entries row, int64_t k) {
    uint64_t all;
    memcpy(&all, row.place + k, sizeof all);
    size_t a = (uint16_t)all, b = (uint32_t)all >> 16, c = (uint16_t)(all >> 32), d = all >> 48;
    return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? (group){{d, c, b, a}} : (group){{a, b, c, d}};
}

/* In these loops the flags are constant at each call, so each case is compiled by itself. */
KERNEL_INLINE double dot(entries row, const double *vector, bool ones) {
    double sums[PACKED_GROUP] = {0};
    for (int64_t k = 0; k < row.length; k += PACKED_GROUP) {
        group at = group_at(row, k);
#pragma GCC unroll 4
        for (int lane = 0; lane < PACKED_GROUP; lane++)
            sums[lane] += vector[at.place[lane]] * (ones ? 1 : (double)row.value[k + lane]);
    }
    return (sums[0] + sums[2]) + (sums[1] + sums[3]);
}

KERNEL_INLINE void add(entries row, double scale, double *sum, bool ones, bool squares) {
    for (int64_t k = 0; k < row.length; k += PACKED_GROUP) {
        group at = group_at(row, k);
#pragma GCC unroll 4
        for (int lane = 0; lane < PACKED_GROUP; lane++) {
            double value = ones ? 1 : (double)row.value[k + lane];
            sum[at.place[lane]] += scale * (squares ? value * value : value);
        }
    }
}

static bool is_chosen(const packed_rows *packed, uint32_t column) {
    return packed->columns.bits[column / 64] >> column % 64 & 1;
}

static double dot_remainders(const packed_rows *packed, int64_t i, const double *vector) {
    remainder_row rest = remainders_at(packed->task->rows, i);
    double sum = 0;
    for (int64_t k = 0; k < rest.length; k++)
        if (is_chosen(packed, rest.column[k]))
            sum += rest.value[k] * vector[packed->place_of[rest.column[k]]];
    return sum;
}

static void add_remainders(const packed_rows *packed, int64_t i, double scale, double *sum) {
    remainder_row rest = remainders_at(packed->task->rows, i);
    for (int64_t k = 0; k < rest.length; k++)
        if (is_chosen(packed, rest.column[k]))
            sum[packed->place_of[rest.column[k]]] += scale * rest.value[k];
}

typedef struct {
    const packed_rows *packed;
    sweep_job job;
    double *total;
} packed_sweep;

KERNEL_INLINE void sweep_rows(const packed_rows *packed, sweep_job job, int worker, bool ones) {
    span own = problem_rows_of(packed->task, worker);
    const uint16_t *place = arena_part(packed->places, worker);
    const float *value = ones ? NULL : arena_part(packed->values, worker);
    double *sum = arena_part(packed->sums, worker), intercept = 0;
    int64_t count = packed->columns.count, used = 0, visits = 0;
    bool exact = !ones && packed->task->rows->remainders.start;
    memset(sum, 0, job.weight ? (count + PACKED_GROUP) * sizeof *sum : 0);
    for (int64_t position = own.begin; position < own.end; position++) {
        int64_t i = position + packed->rows[position].offset;
        entries row = {place + used, ones ? NULL : value + used,
                       (int64_t)packed->rows[position].groups * PACKED_GROUP};
        used += row.length;
        double weight = job.weight ? job.weight[i] : 1;
        if (weight == 0)
            continue;
        visits += row.length;
        if (job.vector)
            weight *= dot(row, job.vector, ones) + job.vector[count] +
                      (exact ? dot_remainders(packed, i, job.vector) : -0.0);
        if (!job.weight)
            job.product[i] = weight;
        else if (job.squares)
            add(row, weight, sum, ones, true);
        else
            add(row, weight, sum, ones, false);
        if (exact && job.weight && !job.squares)
            add_remainders(packed, i, weight, sum);
        intercept += weight;
    }
    sum[count] = intercept;
    packed->task->tallies[worker] = (tally){{(double)visits}};
}

static void sweep_share(void *context, int worker) {
    const packed_sweep *sweep = context;
    if (sweep->packed->task->rows->value && !sweep->job.pattern)
        sweep_rows(sweep->packed, sweep->job, worker, false);
    else
        sweep_rows(sweep->packed, sweep->job, worker, true);
}

static void add_sums(void *context, int worker) {
    const packed_sweep *sweep = context;
    const packed_rows *packed = sweep->packed;
    int workers = packed->task->workers->worker_count;
    span own = span_part((span){0, packed->columns.count + 1}, worker, workers);
    memset(sweep->total + own.begin, 0, span_size(own) * sizeof *sweep->total);
    for (int other = 0; other < workers; other++) {
        const double *sum = arena_part(packed->sums, other);
        for (int64_t place = own.begin; place < own.end; place++)
            sweep->total[place] += sum[place];
    }
}

void packed_rows_sweep(packed_rows *packed, sweep_job job, double *total) {
    problem *task = packed->task;
    packed_sweep sweep = {packed, job, total};
    team_run(task->workers, sweep_share, &sweep);
    int64_t count = packed->columns.count, bytes = (count + 1) * (int64_t)sizeof(double);
    double visits = problem_total(task).sum[0];
    if (job.vector)
        problem_count_broadcast(task, bytes);
    if (!job.weight) {
        problem_count_visits(task, visits);
        return;
    }
    team_run(task->workers, add_sums, &sweep);
    problem_count_reduction(task, task->workers->worker_count, bytes);
    /* The count rides with the sums, which saves a round between ranks. */
    total[count + 1] = visits;
    problem_sum_over_ranks(task, total, count + 2, NUMBER_DOUBLE);
    task->visits += total[count + 1];
    total[count + 1] = 0;
}
