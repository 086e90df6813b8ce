#include "base/clock.h"
#include "engine/batches.h"
#include "engine/hot_cold.h"
#include "numa/bell.h"
#include "ranks/ranks.h"

#include <math.h>

static void start_delays(scheduler *sharing, arena *memory) {
    const problem *task = sharing->deal->task;
    int count = sharing->deal->seating->replica_count;
    int first = count * ranks_own(task->ranks);
    sharing->delay_streams = ARENA_ARRAY(memory, random_stream, count);
    for (int k = 0; sharing->delay_streams && k < count; k++)
        sharing->delay_streams[k] = times_stream(task->seed, first + k);
}

double schedule_draw_delay(const scheduler *sharing, span replicas) {
    const plan *seating = sharing->deal->seating;
    double longest = 0;
    for (int64_t k = replicas.begin; k < replicas.end; k++)
        longest = fmax(longest, times_draw(seating->delay_times, &sharing->delay_streams[k]));
    return clock_seconds() + seating->delay * longest;
}

/* The delays overlap, as they would if each worker had a core to sleep on. */
static void wait_for_slowest(const scheduler *sharing) {
    double due = schedule_draw_delay(sharing, (span){0, sharing->deal->seating->replica_count});
    const problem *task = sharing->deal->task;
    for (bell silent = {0}; clock_seconds() < due && !halt_is_due(task->stop);)
        team_wait(task->workers, &silent, 0, fmin(due, clock_seconds() + HALT_LOOK_SECONDS));
}

void schedule_start(scheduler *sharing, dealer *deal, const replica_set *replicas,
                    batch_record *record, arena *memory) {
    *sharing = (scheduler){.deal = deal, .replicas = replicas, .overlap = 1};
    /* Any view must hold every feature, and the agents must be in the same round. */
    const exchange *kind = deal->seating->exchange;
    deal->roaming = deal->stealing && deal->lending &&
                    !schedule_has_batches(deal->seating->schedule) &&
                    (kind == &EXCHANGE_ALL_REDUCE || kind == &EXCHANGE_SAMPLED);
    if (deal->seating->delay > 0)
        start_delays(sharing, memory);
    /* Among neighbours a mini-batch is a whole round, and needs nothing of its own. */
    if (!memory->failed && schedule_has_batches(deal->seating->schedule) && !deal->seating->net)
        batches_start(sharing, record, memory);
    if (!memory->failed && deal->seating->schedule == SCHEDULE_HOT_COLD)
        hot_cold_start(sharing, memory);
}

view_access schedule_access(const replica_set *replicas, int worker) {
    view_access access = plain_access(replicas, worker);
    if (replicas->seating->schedule == SCHEDULE_LOCK_FREE)
        access = (view_access){access.view, dot_shared, add_shared};
    if (replicas->seating->schedule == SCHEDULE_MINI_BATCH && replicas->seating->net)
        access.frozen = replicas->last_post;
    return access;
}

void schedule_play(const dealer *deal, int worker, const view_access *access, row_work *work,
                   void *context) {
    hand dealt = {0};
    while (deal_next(deal, worker, &dealt))
        work(context, worker, access, dealt.blocks, dealt.count);
    deal->task->tallies[worker].sum[BORROWED_BYTES] = (double)dealt.borrowed_bytes;
}

static void play_hands(void *context, int worker) {
    const round_job *job = context;
    view_access access = schedule_access(job->sharing->replicas, worker);
    schedule_play(job->sharing->deal, worker, &access, job->work, job->context);
}

tally schedule_round(const scheduler *sharing, row_work *work, void *context) {
    problem *task = sharing->replicas->task;
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        task->tallies[worker] = (tally){0};
    round_job job = {.sharing = sharing, .work = work, .context = context};
    if (sharing->batches)
        batches_run(&job);
    else if (sharing->hot_cold)
        hot_cold_round(sharing, work, context);
    else
        team_run(task->workers, play_hands, &job);
    if (sharing->delay_streams)
        wait_for_slowest(sharing);
    task->rounds_run++;
    return problem_total(task);
}
