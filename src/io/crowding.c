#include "io/crowding.h"

#include "base/numbers.h"
#include "base/random.h"
#include "io/low_parts.h"

enum { SAMPLED_ENTRIES = 1 << 13, LEAST_SAMPLED_ROWS = 32, MOST_SAMPLED_ROWS = 512 };
enum { ENOUGH_VOTES = 4, ENOUGH_VALUES = 8 };

/* Close values share this many leading bits, which leaves float32 as many to tell them apart. */
enum { CLOSE_BITS = 12, NEIGHBOURHOOD_BITS = 12 };

typedef struct {
    double last;
    uint32_t key;     /* the column + 1, or 0 if vacant */
    uint32_t partner; /* the record of the column that it was last close to in a row, + 1 */
    uint16_t seen, close, far, partner_votes;
} column_record;

typedef struct {
    const sparse_rows *rows;
    column_record *records; /* a hash table */
    int64_t capacity;
    uint32_t *latest; /* by a value's leading bits: the record that last had such a value */
} census;

static bool are_close(double a, double b) {
    return a != b && fabs(a - b) * (1 << CLOSE_BITS) < fabs(a);
}

static column_record *record_of(const census *job, uint32_t column) {
    int64_t at =
        job->capacity == job->rows->column_count ? column : random_spread(column, job->capacity);
    while (job->records[at].key && job->records[at].key != column + 1)
        at = at + 1 < job->capacity ? at + 1 : 0;
    job->records[at].key = column + 1;
    return &job->records[at];
}

/* Among many columns some two are close by chance, but not the same two row after row. */
static void look_for_partner(const census *job, column_record *own) {
    const int64_t leading = (int64_t)(bits_of_double(own->last) >> (52 - CLOSE_BITS + 1));
    uint32_t *latest = &job->latest[random_spread(leading, 1 << NEIGHBOURHOOD_BITS)];
    const uint32_t other = *latest;
    *latest = (uint32_t)(own - job->records) + 1;
    if (!other || !are_close(own->last, job->records[other - 1].last))
        return;
    if (own->partner_votes == 0)
        own->partner = other;
    own->partner_votes = (uint16_t)(own->partner_votes + (own->partner == other ? 1 : -1));
}

static void count_row(const census *job, int64_t row, const double *values) {
    const int64_t first = job->rows->start[row], length = job->rows->start[row + 1] - first;
    for (int64_t k = 0; k < length; k++) {
        column_record *own = record_of(job, job->rows->column[first + k]);
        if (own->seen++ > 0 && own->last != values[k])
            ++*(are_close(own->last, values[k]) ? &own->close : &own->far);
        own->last = values[k];
        look_for_partner(job, own);
    }
}

static column_survey judge_columns(const census *job, int64_t sampled_rows, arena *memory) {
    column_survey found = {ARENA_ARRAY(memory, uint32_t, 2 * job->capacity),
                           ARENA_ARRAY(memory, uint32_t, job->capacity)};
    const int64_t enough = max_of(1, min_of(ENOUGH_VOTES, sampled_rows / 4));
    for (int64_t at = 0; at < job->capacity && !memory->failed; at++) {
        const column_record *own = &job->records[at];
        const bool paired = own->partner_votes >= max_of(enough, own->seen / 4);
        if (paired)
            found.crowded[found.crowded_count++] = job->records[own->partner - 1].key - 1;
        if (paired || own->close >= max_of(enough, own->far / 4))
            found.crowded[found.crowded_count++] = own->key - 1;
        else if (own->seen >= ENOUGH_VALUES)
            found.spread[found.spread_count++] = own->key - 1;
    }
    return found;
}

/* Successive rows of the sample lie far apart, or a sorted column would seem crowded. */
static int64_t sampled_row(const sparse_rows *rows, int64_t ordinal, int64_t count) {
    return count == rows->count ? random_permuted(1, ordinal, count)
                                : random_spread(ordinal, rows->count);
}

column_survey crowding_survey(const sparse_rows *rows, exact_source source, arena *memory) {
    const int64_t wanted = SAMPLED_ENTRIES * rows->count / max_of(1, rows_nonzeros(rows));
    const int64_t count =
        min_of(rows->count, max_of(LEAST_SAMPLED_ROWS, min_of(wanted, MOST_SAMPLED_ROWS)));
    int64_t entries = 0, longest = 0;
    for (int64_t k = 0; k < count; k++) {
        const int64_t *start = rows->start + sampled_row(rows, k, count);
        entries += start[1] - start[0];
        longest = max_of(longest, start[1] - start[0]);
    }
    census job = {rows, .capacity = min_of(rows->column_count, entries + entries / 2)};
    job.records = ARENA_ARRAY(memory, column_record, job.capacity);
    job.latest = ARENA_ARRAY(memory, uint32_t, 1 << NEIGHBOURHOOD_BITS);
    double *values = ARENA_ARRAY(memory, double, longest);
    for (int64_t k = 0; k < count && !memory->failed; k++) {
        const int64_t row = sampled_row(rows, k, count);
        source.read_row(source.context, row, values);
        count_row(&job, row, values);
    }
    return judge_columns(&job, count, memory);
}
