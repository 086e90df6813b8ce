#include "engine/replicas.h"

#include <string.h>

/* Small enough to stay in the first-level cache between the sum, the step and the copies. */
enum { TILE = 2048 };

typedef struct {
    const replica_set *replicas;
    weight_step *step;
    void *context;
} reduction;

static span features_for(const replica_set *replicas, int worker, span workers) {
    span all = {0, replicas->task->rows->column_count};
    return span_part(all, worker - workers.begin, span_size(workers));
}

static void touch_view(void *context, int worker) {
    const replica_set *replicas = context;
    const post *place = &replicas->seating->posts[worker];
    span own = features_for(replicas, worker, place->sharers);
    for (int64_t j = own.begin; j < own.end; j += 1024)
        replicas->view[place->replica][j] = 0;
}

void replicas_start(replica_set *replicas, problem *task, const plan *seating, arena *memory) {
    *replicas = (replica_set){task, seating, ARENA_ARRAY(memory, float *, seating->replica_count)};
    for (int k = 0; k < seating->replica_count && !memory->failed; k++)
        replicas->view[k] = ARENA_ARRAY(memory, float, task->rows->column_count);
    if (!memory->failed)
        team_run(task->workers, touch_view, replicas);
}

void replicas_discard(const replica_set *replicas) {
    for (int k = 0; k < replicas->seating->replica_count; k++)
        arena_discard(replicas->view[k], replicas->task->rows->column_count * sizeof(float));
}

static void fill_view(void *context, int worker) {
    const reduction *job = context;
    const post *place = &job->replicas->seating->posts[worker];
    span own = features_for(job->replicas, worker, place->sharers);
    job->step(job->context, own, job->replicas->view[place->replica] + own.begin, &(tally){0});
}

void replicas_fill(const replica_set *replicas, weight_step *step, void *context) {
    team_run(replicas->task->workers, fill_view, &(reduction){replicas, step, context});
}

static void add_into(float *restrict sum, const float *restrict term, int64_t count) {
    for (int64_t j = 0; j < count; j++)
        sum[j] += term[j];
}

static void sum_within_agent(void *context, int worker) {
    const replica_set *replicas = context;
    const agent *own = &replicas->seating->agents[replicas->seating->posts[worker].agent];
    span part = features_for(replicas, worker, own->workers);
    for (int64_t k = own->replicas.begin + 1; k < own->replicas.end; k++)
        add_into(replicas->view[own->replicas.begin] + part.begin, replicas->view[k] + part.begin,
                 span_size(part));
}

static void copy_within_agent(void *context, int worker) {
    const replica_set *replicas = context;
    const agent *own = &replicas->seating->agents[replicas->seating->posts[worker].agent];
    span part = features_for(replicas, worker, own->workers);
    for (int64_t k = own->replicas.begin + 1; k < own->replicas.end; k++)
        memcpy(replicas->view[k] + part.begin, replicas->view[own->replicas.begin] + part.begin,
               span_size(part) * sizeof(float));
}

/* The views that meet: each agent's first, or on one domain all of them. */
static int party_count(const plan *seating) {
    return seating->agent_count > 1 ? seating->agent_count : seating->replica_count;
}

static float *party_view(const replica_set *replicas, int party) {
    const plan *seating = replicas->seating;
    return replicas->view[seating->agent_count > 1 ? seating->agents[party].replicas.begin : party];
}

/* Each worker reduces a range of the features, and hands it back to all. */
static void reduce_range(void *context, int worker) {
    const reduction *job = context;
    const replica_set *replicas = job->replicas;
    const plan *seating = replicas->seating;
    span own = features_for(replicas, worker, (span){0, seating->worker_count});
    int parties = party_count(seating);
    int home =
        seating->agent_count > 1 ? seating->posts[worker].agent : seating->posts[worker].replica;
    float divisor = (float)seating->replica_count;
    tally found = {0};
    for (int64_t first = own.begin; first < own.end; first += TILE) {
        int64_t count = min_of(TILE, own.end - first);
        float *mean = party_view(replicas, home) + first;
        for (int other = 1; other < parties; other++)
            add_into(mean, party_view(replicas, (home + other) % parties) + first, count);
        for (int64_t j = 0; parties > 1 && j < count; j++)
            mean[j] /= divisor;
        job->step(job->context, (span){first, first + count}, mean, &found);
        for (int other = 1; other < parties; other++)
            memcpy(party_view(replicas, (home + other) % parties) + first, mean,
                   count * sizeof *mean);
    }
    replicas->task->tallies[worker] = found;
}

tally replicas_all_reduce(const replica_set *replicas, weight_step *step, void *context) {
    problem *task = replicas->task;
    const plan *seating = replicas->seating;
    bool two_levels = party_count(seating) < seating->replica_count;
    if (two_levels)
        team_run(task->workers, sum_within_agent, (void *)replicas);
    team_run(task->workers, reduce_range, &(reduction){replicas, step, context});
    if (two_levels)
        team_run(task->workers, copy_within_agent, (void *)replicas);
    task->exchanged_bytes +=
        2 * (seating->agent_count - 1L) * task->rows->column_count * (int64_t)sizeof(float);
    return problem_total(task);
}
