/* A round in batches: queue each replica's rows, deal every batch to the replica's workers, and
 * then run the batches one after another. */
#include "engine/batches.h"

#include <math.h>

/* A worker's rows in a batch should outweigh the barrier. */
enum { LEAST_ROWS_A_WORKER = 16, MOST_ROWS_A_WORKER = 256, NONZEROS_A_WORKER = 4096 };
enum { MOST_CYCLADES_ROWS = 4096 };

static bool intercept_joins_rows(const replica_set *replicas) {
    return replicas->seating->schedule == SCHEDULE_CYCLADES && replicas->task->intercept;
}

static int most_sharers(const plan *seating) {
    int64_t most = 1;
    for (int worker = 0; worker < seating->worker_count; worker++)
        most = max_of(most, span_size(seating->posts[worker].sharers));
    return (int)most;
}

static int choose_batch_rows(const replica_set *replicas, const int64_t *holders) {
    const plan *seating = replicas->seating;
    const sparse_rows *rows = replicas->task->rows;
    int sharers = most_sharers(seating);
    if (seating->schedule == SCHEDULE_ROUND_ROBIN)
        return sharers;
    if (seating->batch_rows > 0)
        return seating->batch_rows;
    if (seating->schedule == SCHEDULE_MINI_BATCH)
        return sharers * LEAST_ROWS_A_WORKER;
    int64_t worthwhile = NONZEROS_A_WORKER * rows->count / max_of(1, rows_nonzeros(rows));
    worthwhile = sharers * min_of(MOST_ROWS_A_WORKER, max_of(LEAST_ROWS_A_WORKER, worthwhile));
    if (seating->schedule == SCHEDULE_CYCLADES_HOT)
        return (int)worthwhile;
    /* Components stay small while a row expects less than one conflict in its batch. */
    double sparse = fmin(MOST_CYCLADES_ROWS, 0.5 / conflicts_density(rows, holders));
    return (int)max_of(worthwhile, (int64_t)sparse);
}

static void start_queues(const scheduler *sharing, arena *memory) {
    const plan *seating = sharing->replicas->seating;
    batch_state *state = sharing->batches;
    state->queues = ARENA_ARRAY(memory, row_queue, seating->replica_count);
    for (int worker = 0; worker < seating->worker_count && !memory->failed; worker++) {
        const post *place = &seating->posts[worker];
        if (worker != place->sharers.begin)
            continue;
        int64_t sharers = span_size(place->sharers);
        int64_t room = deal_most_rows(sharing->deal, place->agent) * sharers;
        state->queues[place->replica] = (row_queue){
            .sharers = place->sharers,
            .order = ARENA_ARRAY(memory, int64_t, room),
            .dealt = ARENA_ARRAY(memory, span, room),
            .first = ARENA_ARRAY(memory, int32_t, (room / state->batch_rows + 1) * (sharers + 1))};
    }
}

static void pick_hot(const problem *task, const int64_t *holders, batch_state *state,
                     arena *memory) {
    state->hot_slot = ARENA_ARRAY(memory, int32_t, task->rows->column_count + 1);
    if (!state->hot_slot)
        return;
    int32_t hot =
        conflicts_pick_hot(task->rows, holders, state->batch_rows, state->hot_slot, memory);
    state->record->hot_features = hot;
    state->hot_slot[task->rows->column_count] = hot;
    state->hot_count = hot + 1;
}

/* Each needs a table of all features, so there may be fewer than workers. */
static void start_dealers(const problem *task, batch_state *state, arena *memory) {
    int64_t table_bytes = (task->rows->column_count + 1) * (int64_t)sizeof(uint32_t);
    state->dealer_count =
        (int)min_of(task->workers->worker_count, 1 + problem_spare_bytes(task) / 2 / table_bytes);
    state->dealers = ARENA_ARRAY(memory, component_dealer, state->dealer_count);
    for (int k = 0; k < state->dealer_count && !memory->failed; k++)
        state->dealers[k] = (component_dealer){
            .finder = conflicts_start(task->rows, state->hot_slot, state->batch_rows, memory),
            .components = ARENA_ARRAY(memory, component, state->batch_rows),
            .owner = ARENA_ARRAY(memory, int32_t, state->batch_rows)};
}

void batches_start(scheduler *sharing, batch_record *record, arena *memory) {
    problem *task = sharing->replicas->task;
    const plan *seating = sharing->replicas->seating;
    const int64_t *holders = conflicts_count_holders(task->rows, memory);
    batch_state *state = sharing->batches = ARENA_ARRAY(memory, batch_state, 1);
    if (memory->failed)
        return;
    task->visits += (double)task->all_nonzeros;
    sharing->deal->stealing = false;
    state->record = record;
    state->batch_rows =
        (int)ranks_most(task->ranks, (double)min_of(task->rows->count,
                                                    choose_batch_rows(sharing->replicas, holders)));
    record->batch_rows = state->batch_rows;
    start_queues(sharing, memory);
    bool hot = seating->schedule == SCHEDULE_CYCLADES_HOT;
    if (hot)
        pick_hot(task, holders, state, memory);
    if (hot || seating->schedule == SCHEDULE_CYCLADES)
        start_dealers(task, state, memory);
    if (seating->schedule == SCHEDULE_CYCLADES)
        return;
    sharing->overlap = hot ? most_sharers(seating) : state->batch_rows;
    deferred_start(sharing, holders, memory);
}

static void cut_in_slices(const row_queue *queue, int batch_rows) {
    int64_t sharers = span_size(queue->sharers);
    for (int64_t k = 0; k < queue->count; k++)
        queue->dealt[k] = (span){queue->order[k], queue->order[k] + 1};
    for (int64_t batch = 0; batch * batch_rows < queue->count; batch++) {
        span rows = {0, queue_batch_size(queue, batch, batch_rows)};
        for (int64_t k = 0; k < sharers; k++)
            queue_firsts(queue, batch)[k + 1] = (int32_t)span_part(rows, k, sharers).end;
    }
}

static row_queue *queue_of(const scheduler *sharing, int worker) {
    return &sharing->batches->queues[sharing->replicas->seating->posts[worker].replica];
}

static void fill_queue(void *context, int worker) {
    const scheduler *sharing = ((const round_job *)context)->sharing;
    row_queue *queue = queue_of(sharing, worker);
    if (worker != queue->sharers.begin)
        return;
    int64_t count = 0;
    hand dealt = {0};
    while (deal_next(sharing->deal, worker, &dealt))
        for (int k = 0; k < dealt.count; k++)
            for (int64_t i = dealt.blocks[k].begin; i < dealt.blocks[k].end; i++)
                queue->order[count++] = i;
    queue->count = count;
    sharing->replicas->task->tallies[worker].sum[BORROWED_BYTES] = (double)dealt.borrowed_bytes;
    if (sharing->batches->dealer_count == 0)
        cut_in_slices(queue, sharing->batches->batch_rows);
}

/* The batches do not depend on the weights, so the dealers take a whole round's at once. */
static void deal_components(void *context, int worker) {
    const scheduler *sharing = ((const round_job *)context)->sharing;
    const batch_state *state = sharing->batches;
    const plan *seating = sharing->replicas->seating;
    int stride = seating->worker_count / state->dealer_count, own = worker / stride;
    if (worker % stride != 0 || own >= state->dealer_count)
        return;
    int64_t turn = 0;
    for (const row_queue *queue = state->queues; queue < state->queues + seating->replica_count;
         queue++)
        for (int64_t batch = 0; batch * state->batch_rows < queue->count; batch++)
            if (turn++ % state->dealer_count == own)
                cyclades_deal(&state->dealers[own], queue, batch, state->batch_rows,
                              intercept_joins_rows(sharing->replicas));
}

/* Returns the nonzeros visited. */
static double collect_record(component_dealer *means, batch_record *record) {
    record->batches += means->record.batches;
    record->rows += means->record.rows;
    record->components += means->record.components;
    record->sum_of_largest += means->record.sum_of_largest;
    record->largest = max_of(record->largest, means->record.largest);
    double visits = means->visits;
    means->record = (batch_record){0};
    means->visits = 0;
    return visits;
}

static void work_batch(void *context, int worker) {
    const round_job *job = context;
    const batch_state *state = job->sharing->batches;
    const row_queue *queue = queue_of(job->sharing, worker);
    view_access access = state->deferred ? deferred_begin(job->sharing, worker)
                                         : plain_access(job->sharing->replicas, worker);
    if (queue_batch_size(queue, job->batch, state->batch_rows) == 0)
        return;
    const int32_t *first = queue_firsts(queue, job->batch) + (worker - queue->sharers.begin);
    job->work(job->context, worker, &access,
              queue->dealt + job->batch * state->batch_rows + first[0], first[1] - first[0]);
}

static void finish_batch(void *context, int worker) {
    deferred_write(((const round_job *)context)->sharing, worker);
}

void batches_run(round_job *job) {
    const batch_state *state = job->sharing->batches;
    problem *task = job->sharing->replicas->task;
    team_run(task->workers, fill_queue, job);
    if (state->dealer_count > 0)
        team_run(task->workers, deal_components, job);
    double visits = 0;
    for (int k = 0; k < state->dealer_count; k++)
        visits += collect_record(&state->dealers[k], state->record);
    if (state->dealer_count > 0)
        problem_count_visits(task, visits);
    int64_t longest = 0;
    for (int k = 0; k < job->sharing->replicas->seating->replica_count; k++)
        longest = max_of(longest, state->queues[k].count);
    for (job->batch = 0; job->batch * state->batch_rows < longest && !halt_cuts(task->stop);
         job->batch++) {
        team_run(task->workers, work_batch, job);
        if (state->deferred)
            team_run(task->workers, finish_batch, job);
    }
}
