#include "engine/exchange.h"

#include <string.h>

static void touch_view(void *context, int worker) {
    const replica_set *replicas = context;
    const post *place = &replicas->seating->posts[worker];
    span own = part_for(all_features(replicas), worker, place->sharers);
    /* A small view comes from the heap, where the first thread has already touched it. */
    if (worker == place->sharers.begin && replicas->seating->replica_count > 1)
        team_place(replicas->task->workers, worker, replicas->view[place->replica],
                   replicas->place_count * sizeof(float));
    for (int64_t j = own.begin; j < own.end; j += 1024)
        replicas->view[place->replica][j] = 0;
}

void replicas_start(replica_set *replicas, const dealer *deal, problem *task, arena *memory) {
    const plan *seating = deal->seating;
    *replicas = (replica_set){.task = task,
                              .seating = seating,
                              .deal = deal,
                              .view = ARENA_ARRAY(memory, float *, seating->replica_count),
                              .place_count = task->rows->column_count};
    for (int k = 0; k < seating->replica_count && !memory->failed; k++)
        replicas->view[k] = ARENA_ARRAY(memory, float, task->rows->column_count + 1);
    if (memory->failed)
        return;
    team_run(task->workers, touch_view, replicas);
    if (seating->exchange->start)
        seating->exchange->start(replicas, memory);
}

void replicas_discard(const replica_set *replicas) {
    for (int k = 0; k < replicas->seating->replica_count; k++)
        arena_discard(replicas->view[k], replicas->task->rows->column_count * sizeof(float));
}

void replicas_keep(replica_set *replicas, ledger *notes) {
    const exchange *kind = replicas->seating->exchange;
    int64_t features = replicas->task->rows->column_count;
    bool alike = kind->exact && !replicas->feature_at;
    for (int k = 0; k < replicas->seating->replica_count; k++) {
        if (k == 0 || !alike)
            LEDGER_ARRAY(notes, replicas->view[k], features);
        else if (notes->reading)
            memcpy(replicas->view[k], replicas->view[0], features * sizeof(float));
        LEDGER_ITEM(notes, replicas->view[k][features]);
    }
    if (kind->keep)
        kind->keep(replicas, notes);
}

static void keep_weights(void *context, span places, float *weights, tally *found) {
    (void)context, (void)places, (void)weights, (void)found;
}

tally replicas_mix(replica_set *replicas, weight_step *step, void *context) {
    const plan *seating = replicas->seating;
    seating->exchange->mix(replicas, step ? step : keep_weights, context);
    tally found = problem_total(replicas->task);
    for (int k = 0; k < TALLY_SIZE && !seating->exchange->exact; k++)
        found.sum[k] /= plan_all_agents(seating);
    return found;
}

void replicas_overwrite(replica_set *replicas, weight_step *step, void *context) {
    replicas->overwriting = true;
    replicas->seating->exchange->mix(replicas, step, context);
    replicas->overwriting = false;
}

int replicas_dilution(const plan *seating, int own) {
    return seating->exchange->exact
               ? plan_all_replicas(seating)
               : plan_all_agents(seating) * (int)span_size(seating->agents[own].replicas);
}

typedef struct {
    const replica_set *replicas;
    const float *by_place;
} offering;

static tally widen_places(void *context, span part) {
    const offering *job = context;
    const replica_set *replicas = job->replicas;
    double *weights = replicas->task->weights;
    int64_t features = replicas->task->rows->column_count;
    if (replicas->place_count == features) {
        for (int64_t place = part.begin; place < part.end; place++)
            weights[replicas->feature_at ? replicas->feature_at[place] : place] =
                job->by_place[place];
        return (tally){0};
    }
    for (int64_t j = part.begin; j < part.end; j++) {
        double sum = 0;
        for (int64_t place = j; place < replicas->place_count; place += features)
            sum += job->by_place[place];
        weights[j] = sum / replicas->seating->agent_count;
    }
    return (tally){0};
}

void replicas_average_ranks(const replica_set *replicas) {
    const problem *task = replicas->task;
    if (!task->ranks || replicas->seating->exchange->exact)
        return;
    problem_sum_over_ranks(task, task->weights, task->rows->column_count + 1, NUMBER_DOUBLE);
    for (int64_t j = 0; j <= task->rows->column_count; j++)
        task->weights[j] /= ranks_count(task->ranks);
}

void replicas_offer(const replica_set *replicas, const float *by_place) {
    problem *task = replicas->task;
    for_features(task, widen_places, &(offering){replicas, by_place});
    replicas_average_ranks(replicas);
    if (!replicas->seating->exchange->exact)
        problem_count_reduction(task, replicas->seating->agent_count,
                                task->rows->column_count * (int64_t)sizeof(float));
}

void exchange_count(const replica_set *replicas, int from, int to, int64_t weights) {
    const plan *seating = replicas->seating;
    if (from != to)
        problem_count_traffic(replicas->task, weights * (int64_t)sizeof(float),
                              seating->link_costs[from * seating->agent_count + to]);
}

void exchange_count_merging(const replica_set *replicas) {
    problem_count_reduction(replicas->task, 2L * replicas->seating->replica_count,
                            span_size(all_features(replicas)) * (int64_t)sizeof(float));
}
