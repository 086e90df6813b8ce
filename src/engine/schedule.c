#include "engine/batches.h"
#include "engine/hot_cold.h"

void schedule_start(scheduler *sharing, dealer *deal, const replica_set *replicas,
                    batch_record *record, arena *memory) {
    *sharing = (scheduler){.deal = deal, .replicas = replicas, .overlap = 1};
    if (!memory->failed && schedule_has_batches(deal->seating->schedule))
        batches_start(sharing, record, memory);
    if (!memory->failed && deal->seating->schedule == SCHEDULE_HOT_COLD)
        hot_cold_start(sharing, memory);
}

static void play_hands(void *context, int worker) {
    const round_job *job = context;
    const replica_set *replicas = job->sharing->replicas;
    view_access access = plain_access(replicas, worker);
    if (replicas->seating->schedule == SCHEDULE_LOCK_FREE)
        access = (view_access){access.view, dot_shared, add_shared};
    hand dealt = {0};
    while (deal_next(job->sharing->deal, worker, &dealt))
        job->work(job->context, worker, &access, dealt.blocks, dealt.count);
    replicas->task->tallies[worker].sum[BORROWED_BYTES] = (double)dealt.borrowed_bytes;
}

tally schedule_round(const scheduler *sharing, row_work *work, void *context) {
    const problem *task = sharing->replicas->task;
    for (int worker = 0; worker < task->workers->worker_count; worker++)
        task->tallies[worker] = (tally){0};
    round_job job = {.sharing = sharing, .work = work, .context = context};
    if (sharing->batches)
        batches_run(&job);
    else if (sharing->hot_cold)
        hot_cold_round(sharing, work, context);
    else
        team_run(task->workers, play_hands, &job);
    return problem_rows_total(task);
}
