#include "engine/admm_workers.h"

#include "engine/exchange.h"
#include "solvers/momentum.h"

#include <string.h>

/* A worker's nonzeros in a slice: about a third of a millisecond. */
enum { SLICE_NONZEROS = 1 << 17, MOST_PASSES = 8 };

/* A solve ends when a pass meets this share of the gaps that the first one met. */
#define SOLVED_SHARE 0.1

/* Makes each replica an agent, so that the dealer keeps its rows with it. */
static plan keep_rows_apart(plan seating, arena *memory) {
    const post *posts = seating.posts;
    seating.agent_count = seating.replica_count;
    seating.agents = ARENA_ARRAY(memory, agent, seating.agent_count);
    seating.posts = ARENA_ARRAY(memory, post, seating.worker_count);
    for (int worker = 0; worker < seating.worker_count && !memory->failed; worker++) {
        int replica = posts[worker].replica;
        seating.agents[replica] = (agent){posts[worker].sharers, {replica, replica + 1}};
        seating.posts[worker] = (post){replica, replica, posts[worker].sharers};
    }
    return seating;
}

static void pose_local_problem(admm_workers *crew, arena *memory) {
    const problem *task = crew->task;
    int64_t rows = task->rows->count;
    crew->target = ARENA_ARRAY(memory, double, rows);
    crew->local = *task;
    crew->local.ranks = NULL;
    crew->local.losses.target = crew->target;
    crew->local.visits = 0;
    crew->local.traffic = (passel_traffic){0};
    crew->ascent = (ascent_epoch){.task = &crew->local,
                                  .logit = ARENA_ARRAY(memory, float, rows),
                                  .rest = ARENA_ARRAY(memory, uint8_t, rows),
                                  .drift = INFINITY,
                                  .step_caution = 1,
                                  .dot = task->kernels->dot_float,
                                  .add = task->kernels->add_float};
}

void admm_workers_start(admm_workers *crew, const rule_setting *setting, arena *memory) {
    problem *task = crew->task = setting->task;
    int64_t entries = task->rows->column_count + 1;
    problem_measure_norms(task);
    pose_local_problem(crew, memory);
    crew->anchor = ARENA_ARRAY(memory, double, entries);
    crew->change = ARENA_ARRAY(memory, float, entries);
    crew->imbalance = ARENA_ARRAY(memory, double, setting->seating->replica_count);
    crew->merging = *setting->seating;
    crew->merging.rank_count = 1;
    crew->merging.exchange = &EXCHANGE_ALL_REDUCE;
    crew->dealing = keep_rows_apart(crew->merging, memory);
    if (memory->failed)
        return;
    deal_start(&crew->deal, &crew->local, &crew->dealing, false, memory);
    replicas_start(&crew->replicas, &crew->deal, &crew->local, memory);
    crew->replicas.seating = &crew->merging;
    schedule_start(&crew->sharing, &crew->deal, &crew->replicas, setting->record, memory);
    crew->slices =
        (int)(1 + rows_nonzeros(task->rows) / crew->merging.replica_count / SLICE_NONZEROS);
    memcpy(crew->anchor, task->weights, entries * sizeof *crew->anchor);
    dual_ascent_resume(&crew->ascent);
}

/* The anchor's array holds the centre during a solve. */
static tally place_centre(void *context, span part) {
    const admm_workers *crew = context;
    const double *z = crew->task->weights, reach = crew->anchor_rho / crew->rho;
    for (int64_t j = part.begin; j < part.end; j++)
        crew->anchor[j] = z[j] + reach * (z[j] - crew->anchor[j]);
    return (tally){0};
}

static void centre_rows(const admm_workers *crew, span block, tally *found) {
    const problem *task = crew->task;
    for (int64_t i = block.begin; i < block.end; i++) {
        sparse_row row = row_at(task->rows, i);
        double product = task->kernels->dot_double(&row, crew->anchor);
        crew->target[i] =
            -row_margin(&task->losses, i, product + crew->anchor[task->rows->column_count]);
        found->sum[ASCENT_VISITS] += (double)row.length;
    }
}

static void ascend_blocks(void *context, int worker, const view_access *access, const span *blocks,
                          int count) {
    const admm_workers *crew = context;
    double *imbalance = &crew->imbalance[crew->merging.posts[worker].replica];
    tally *found = &crew->local.tallies[worker];
    for (int k = 0; k < count && crew->passes == 0; k++)
        centre_rows(crew, blocks[k], found);
    found->sum[ASCENT_IMBALANCE] = *imbalance;
    dual_ascend(&crew->ascent, access->view, blocks, count, found);
    *imbalance = found->sum[ASCENT_IMBALANCE];
}

/* The change of w is rho (x - z) for each worker. Clears the views for the next solve. */
static void take_change(void *context, span places, float *mean, tally *found) {
    (void)found;
    const admm_workers *crew = context;
    const double *z = crew->task->weights, all_rho = crew->rho * crew->merging.replica_count;
    for (int64_t j = places.begin; j < places.end; j++) {
        crew->change[j] = (float)(all_rho * (mean[j - places.begin] + (crew->anchor[j] - z[j])));
        crew->anchor[j] = z[j];
        mean[j - places.begin] = 0;
    }
}

static void measure_view(void *context, int worker) {
    const admm_workers *crew = context;
    const post *place = &crew->merging.posts[worker];
    span own = part_for(all_features(&crew->replicas), worker, place->sharers);
    double squares =
        sum_of_squares(span_size(own), crew->replicas.view[place->replica] + own.begin);
    if (worker == place->sharers.begin)
        squares += pow(crew->ascent.intercept_reach * crew->imbalance[place->replica], 2) /
                   crew->intercept_ease;
    crew->local.tallies[worker] = (tally){{squares}};
}

static void finish_solve(admm_workers *crew) {
    const problem *task = crew->task;
    int64_t last = task->rows->column_count;
    team_run(task->workers, measure_view, crew);
    crew->moved = problem_total(task).sum[0];
    replicas_mix(&crew->replicas, take_change, crew);
    double lead = crew->rho / crew->intercept_ease * (crew->anchor[last] - task->weights[last]);
    double change = 0;
    for (int k = 0; k < crew->merging.replica_count; k++) {
        change += lead + task->c * crew->imbalance[k];
        crew->imbalance[k] = 0;
    }
    crew->change[last] = task->intercept ? (float)change : 0;
    crew->anchor[last] = task->weights[last];
    crew->anchor_rho = crew->rho;
    crew->passes = 0;
}

static void begin_solve(admm_workers *crew) {
    const problem *task = crew->task;
    for_weights(task, place_centre, crew);
    crew->ascent.reach = task->c / crew->rho;
    crew->ascent.intercept_reach = task->intercept ? crew->ascent.reach * crew->intercept_ease : 0;
}

bool admm_workers_advance(admm_workers *crew) {
    if (crew->passes == 0 && crew->slice == 0)
        begin_solve(crew);
    deal_round(&crew->deal, crew->all_passes, crew->slice, crew->slices);
    tally found = schedule_round(&crew->sharing, ascend_blocks, crew);
    crew->local.visits += found.sum[ASCENT_VISITS];
    crew->gaps = (crew->slice > 0 ? crew->gaps : 0) + found.sum[ASCENT_GAPS];
    crew->slice = (crew->slice + 1) % crew->slices;
    if (crew->slice > 0)
        return false;
    crew->all_passes++;
    if (crew->passes++ == 0)
        crew->first_gaps = crew->gaps;
    if (crew->gaps > SOLVED_SHARE * crew->first_gaps && crew->passes < MOST_PASSES)
        return false;
    finish_solve(crew);
    return true;
}

void admm_workers_account(admm_workers *crew) {
    problem *task = crew->task, *local = &crew->local;
    problem_count_visits(task, local->visits);
    task->traffic.exchanged_bytes += local->traffic.exchanged_bytes;
    task->traffic.weighted_bytes += local->traffic.weighted_bytes;
    local->visits = 0;
    local->traffic = (passel_traffic){0};
}

void admm_workers_keep(admm_workers *crew, ledger *notes) {
    dual_ascent_keep(&crew->ascent, notes);
    LEDGER_ARRAY(notes, crew->anchor, crew->task->rows->column_count + 1);
    LEDGER_ITEM(notes, crew->rho);
    LEDGER_ITEM(notes, crew->anchor_rho);
    LEDGER_ITEM(notes, crew->all_passes);
}
