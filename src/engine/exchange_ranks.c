/* The all-reduce across ranks. A rank adds up its own replicas in its first view, which is summed
 * with the other ranks', takes the rule's step, and is copied back to the rest.
 *
 * Its state is the views as the last round left them, so that only changes travel. It is NULL where
 * packing those would cost more than it saves. */
#include "engine/exchange.h"

#include <string.h>

static span features_for(const replica_set *replicas, int worker) {
    return span_part(all_features(replicas), worker, replicas->seating->worker_count);
}

static void start(replica_set *replicas, arena *memory) {
    const problem *task = replicas->task;
    double visits = problem_mean_nonzeros(task) / (double)max_of(1, replicas->seating->rounds);
    bool may_pack = !ranks_on_one_host(task->ranks) || visits < (double)replicas->place_count / 100;
    if (task->all_reduce == ALL_REDUCE_AUTO ? may_pack : task->all_reduce != ALL_REDUCE_DENSE)
        replicas->state = ARENA_ARRAY(memory, float, replicas->place_count);
}

static void sum_own_views(void *context, int worker) {
    const replica_set *replicas = context;
    const float *agreed = replicas->state;
    float *restrict sum = replicas->view[0];
    span own = features_for(replicas, worker);
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t end = min_of(first + TILE, own.end);
        for (int64_t j = first; agreed && j < end; j++)
            sum[j] -= agreed[j];
        for (int k = 1; k < replicas->seating->replica_count; k++)
            for (int64_t j = first; j < end; j++)
                sum[j] += replicas->view[k][j] - (agreed ? agreed[j] : 0);
    }
}

static void settle_sum(void *context, int worker) {
    const mix_job *job = context;
    const replica_set *replicas = job->replicas;
    float *restrict agreed = replicas->state;
    float *mean = replicas->view[0], share = 1 / (float)plan_all_replicas(replicas->seating);
    span own = features_for(replicas, worker);
    tally found = {0};
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t end = min_of(first + TILE, own.end);
        for (int64_t j = first; j < end; j++)
            mean[j] = mean[j] * share + (agreed ? agreed[j] : 0);
        job->step(job->context, (span){first, end}, mean + first, &found);
        for (int k = 1; k < replicas->seating->replica_count; k++)
            memcpy(replicas->view[k] + first, mean + first, (end - first) * sizeof *mean);
        if (agreed)
            memcpy(agreed + first, mean + first, (end - first) * sizeof *mean);
    }
    replicas->task->tallies[worker] = found;
}

static void mix(replica_set *replicas, weight_step *step, void *context) {
    problem *task = replicas->task;
    if (!replicas->overwriting) {
        team_run(task->workers, sum_own_views, replicas);
        problem_sum_over_ranks(task, replicas->view[0], replicas->place_count, NUMBER_FLOAT);
    }
    team_run(task->workers, settle_sum, &(mix_job){replicas, step, context});
    exchange_count_merging(replicas);
}

static void keep(replica_set *replicas, ledger *notes) {
    float *agreed = replicas->state;
    if (agreed && notes->reading)
        memcpy(agreed, replicas->view[0], replicas->place_count * sizeof *agreed);
}

const exchange EXCHANGE_RANKS_ALL_REDUCE = {"all-reduce", true, start, mix, keep};
