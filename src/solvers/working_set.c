#include "solvers/working_set.h"

#include "base/error.h"
#include "solvers/curvature.h"
#include "solvers/ranking.h"

/* Up to FEW_FEATURES are all taken, and never reviewed. */
enum { FEW_FEATURES = 256, MOST_FIRST_MEMBERS = 2048, PARALLEL_MEMBERS = 2048 };
enum { LEVEL_BITS = 4, LEVELS = 1024 };

passel_status working_set_start(working_set *set, sweeper *sweep, passel_error *error) {
    problem *task = sweep->task;
    *set = (working_set){.task = task, .sweep = sweep, .too_many = INT64_MAX};
    set->bits = ARENA_ARRAY(&set->memory, uint64_t, task->rows->column_count / 64 + 1);
    /* This solver keeps two vectors over the features fewer than the memory bound allows for. */
    int64_t vectors = (sweep->copy_count - 3L) * task->rows->column_count * (int64_t)sizeof(double);
    packed_rows_start(&set->packed, task, problem_spare_bytes(task) / 4 * 3 - vectors,
                      &set->memory);
    return set->memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

void working_set_stop(working_set *set) {
    arena_release(&set->member_memory);
    arena_release(&set->memory);
}

double *working_set_vector(working_set *set) {
    return ARENA_ARRAY(&set->member_memory, double, set->count + PACKED_GROUP);
}

typedef struct {
    const working_set *set;
    loop_body *body;
    void *context;
} member_loop;

static void run_members(void *context, int worker) {
    const member_loop *job = context;
    const problem *task = job->set->task;
    task->tallies[worker] = job->body(
        job->context, span_part((span){0, job->set->count}, worker, task->workers->worker_count));
}

tally for_members(const working_set *set, loop_body *body, void *context) {
    const problem *task = set->task;
    if (set->count < PARALLEL_MEMBERS)
        return body(context, (span){0, set->count});
    team_run(task->workers, run_members, &(member_loop){set, body, context});
    tally total = problem_total(task);
    total.sum[TALLY_GREATEST] = 0;
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        total.sum[TALLY_GREATEST] =
            fmax(total.sum[TALLY_GREATEST], task->tallies[worker].sum[TALLY_GREATEST]);
    return total;
}

static bool is_member(const working_set *set, int64_t feature) {
    return set->bits[feature / 64] >> feature % 64 & 1;
}

/* A feature needs a weight when its pull is above 1. */
static double pull_scale(const problem *task) {
    return task->c / task->l1_ratio;
}

/* Grows with the logarithm of the pull, read off its bits, from 1 at a pull of 1/2. */
static int level_of(double pull) {
    uint64_t bits;
    memcpy(&bits, &pull, sizeof bits);
    int64_t level = (int64_t)(bits >> (52 - LEVEL_BITS)) - (1022 << LEVEL_BITS) + 1;
    return (int)max_of(0, min_of(level, LEVELS - 2));
}

static double pull_at(int level) {
    int steps = 1 << LEVEL_BITS, above = (int)max_of(0, level - 1);
    return ldexp(steps + above % steps, above / steps - LEVEL_BITS - 1);
}

static void levels_of(const void *context, span features, int *levels) {
    const working_set *set = context;
    const double *weights = set->task->weights, *total = set->sweep->total;
    double scale = pull_scale(set->task);
    for (int64_t j = features.begin; j < features.end; j++)
        levels[j - features.begin] =
            weights[j] != 0 ? LEVELS - 1 : level_of(scale * fabs(total[j]));
}

static picking pick_members(const working_set *set, int64_t most, uint32_t *picked) {
    int64_t features = set->task->rows->column_count;
    int least_level = features <= FEW_FEATURES ? 0 : level_of(0.6);
    return ranking_pick(set->task, (ranking){levels_of, set, LEVELS, least_level, most, features},
                        picked);
}

static set_review judge_picks(const working_set *set, const uint32_t *picked, int64_t count) {
    set_review found = {0};
    int64_t levels = 0;
    for (int64_t k = 0; k < count; k++) {
        double pull = pull_scale(set->task) * fabs(set->sweep->total[picked[k]]);
        found.violators += pull > 1 && !is_member(set, picked[k]);
        levels += level_of(pull);
    }
    found.typical_pull = pull_at((int)(levels / max_of(1, count)));
    found.changed = count >= 0 && (!set->feature || found.violators > 0 || count < set->count / 2);
    return found;
}

static passel_status take_members(working_set *set, passel_error *error) {
    int64_t features = set->task->rows->column_count;
    memset(set->bits, 0, (features / 64 + 1) * sizeof *set->bits);
    for (int64_t k = 0; k < set->count; k++)
        set->bits[set->feature[k] / 64] |= (uint64_t)1 << set->feature[k] % 64;
    set->is_packed = false;
    if (set->count < set->too_many - set->too_many / 4 &&
        packed_rows_fill(&set->packed, (column_choice){set->feature, set->bits, set->count},
                         &set->is_packed, error))
        return error->status;
    if (!set->is_packed)
        set->too_many = min_of(set->too_many, set->count);
    set->wide = ARENA_ARRAY(&set->member_memory, double, features + 1);
    return set->member_memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

void working_set_keep(working_set *set, ledger *notes) {
    int64_t features = set->task->rows->column_count, too_many = set->too_many;
    bool packed = set->is_packed;
    LEDGER_ITEM(notes, set->count);
    LEDGER_ITEM(notes, too_many);
    LEDGER_ITEM(notes, packed);
    if (notes->reading && ledger_bounded(notes, set->count, features + 1))
        set->feature = ARENA_ARRAY(&set->member_memory, uint32_t, set->count);
    if (!ledger_allocated(notes, !set->member_memory.failed) ||
        !ledger_indices(notes, set->feature, set->count, features) || !notes->reading)
        return;
    set->too_many = packed ? INT64_MAX : 0;
    ledger_allocated(notes, !take_members(set, &(passel_error){0}));
    set->too_many = too_many;
}

static int64_t most_members(const working_set *set, int64_t support) {
    int64_t features = set->task->rows->column_count;
    int64_t first = max_of(FEW_FEATURES, min_of(features / 8, MOST_FIRST_MEMBERS));
    /* With a ridge, features that are alike all keep their weights. */
    bool spreading = set->task->l1_ratio < 0.9 && support > set->count - set->count / 16;
    int64_t most = max_of(first, (spreading ? 8 : 2) * support);
    /* A set that would hold most of the features may as well hold them all. */
    return features / 4 <= FEW_FEATURES || most > features / 4 * 3 ? features : most;
}

passel_status working_set_review(working_set *set, int64_t support, set_review *found,
                                 passel_error *error) {
    int64_t most = most_members(set, support);
    arena memory = {0};
    uint32_t *picked = ARENA_ARRAY(&memory, uint32_t, most);
    int64_t count = picked ? pick_members(set, most, picked).count : -1;
    *found = judge_picks(set, picked, count);
    if (!found->changed) {
        arena_release(&memory);
        return count < 0 ? FAIL_NO_MEMORY(error) : PASSEL_OK;
    }
    arena_release(&set->member_memory);
    set->member_memory = memory;
    set->feature = picked;
    set->count = count;
    return take_members(set, error);
}

typedef struct {
    const uint32_t *feature;
    const double *from;
    double *to;
} transfer;

static tally gather_part(void *context, span part) {
    const transfer *job = context;
    for (int64_t k = part.begin; k < part.end; k++)
        job->to[k] = job->from[job->feature[k]];
    return (tally){0};
}

static tally scatter_part(void *context, span part) {
    const transfer *job = context;
    for (int64_t k = part.begin; k < part.end; k++)
        job->to[job->feature[k]] = job->from[k];
    return (tally){0};
}

void working_set_gather(const working_set *set, const double *wide, double *vector) {
    for_members(set, gather_part, &(transfer){set->feature, wide, vector});
    vector[set->count] = wide[set->task->rows->column_count];
}

void working_set_sweep(working_set *set, sweep_job job, double *total) {
    if (set->is_packed && !job.compensated) {
        packed_rows_sweep(&set->packed, job, total);
        return;
    }
    if (job.vector) {
        for_members(set, scatter_part, &(transfer){set->feature, job.vector, set->wide});
        set->wide[set->task->rows->column_count] = job.vector[set->count];
        job.vector = set->wide;
    }
    sweep_run(set->sweep, job);
    if (job.weight)
        working_set_gather(set, set->sweep->total, total);
}

double working_set_sweep_cost(const working_set *set) {
    const problem *task = set->task;
    if (!set->is_packed)
        return sweep_cost(task);
    return set->packed.nonzeros / ranks_count(task->ranks) + 5 * problem_mean_rows(task);
}
