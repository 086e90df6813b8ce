#include "engine/flow.h"

#include "base/clock.h"
#include "engine/gossip.h"
#include "engine/neighbours.h"
#include "numa/bell.h"

#include <math.h>
#include <string.h>

enum { MOST_LEAD = 64 };

/* A worker that has a thread of its own is left to it for this long, since its memory is near. */
static const double GRACE_SECONDS = 200e-6;

/* The stages of a round. An agent's workers all finish one before any begins the next. */
enum { ROWS, POST, GATHER, STAGES };

typedef struct {
    _Alignas(64) _Atomic int64_t finished; /* stages, times its workers */
    _Atomic double due;                    /* the end of its injected delay */
} agent_progress;

typedef struct {
    _Alignas(64) _Atomic int64_t begun; /* stages */
    _Atomic double ready_since;         /* when another thread saw its next stage ready, or 0 */
    tally last_rows;
} worker_progress;

typedef struct {
    void *state;
    flow_totals *found; /* by worker */
    _Atomic int finished_workers;
} planned_epoch;

struct flow {
    const scheduler *sharing;
    const replica_set *replicas;
    const plan *seating;
    const flow_rule *steps;
    int rounds, epoch_count;
    planned_epoch *epochs;
    int64_t planned, finished, open; /* epochs; no agent begins any but the first `open` */
    agent_progress *agents;
    worker_progress *workers;
    bell progress;
};

int flow_lead(const plan *seating, int rounds) {
    return (int)min_of(MOST_LEAD, 1 + seating->net->diameter / rounds);
}

static void post_first(void *context, int worker) {
    neighbours_post(context, worker, 0);
}

flow *flow_start(const scheduler *sharing, const flow_rule *steps, int rounds, arena *memory) {
    const plan *seating = sharing->replicas->seating;
    flow *run = ARENA_ARRAY(memory, flow, 1);
    if (memory->failed)
        return NULL;
    *run =
        (flow){sharing, sharing->replicas, seating, steps, rounds, flow_lead(seating, rounds) + 1};
    run->epochs = ARENA_ARRAY(memory, planned_epoch, run->epoch_count);
    run->agents = ARENA_ARRAY(memory, agent_progress, seating->agent_count);
    run->workers = ARENA_ARRAY(memory, worker_progress, seating->worker_count);
    for (int k = 0; k < run->epoch_count && !memory->failed; k++) {
        run->epochs[k].state = arena_take(memory, 1, steps->state_size);
        run->epochs[k].found = ARENA_ARRAY(memory, flow_totals, seating->worker_count);
    }
    team_run(run->replicas->task->workers, post_first, (void *)run->replicas);
    return run;
}

static planned_epoch *epoch_at(const flow *run, int64_t epoch) {
    return &run->epochs[epoch % run->epoch_count];
}

void flow_plan(flow *run, const void *state) {
    planned_epoch *next = epoch_at(run, run->planned++);
    memcpy(next->state, state, run->steps->state_size);
    memset(next->found, 0, (size_t)run->seating->worker_count * sizeof *next->found);
    next->finished_workers = 0;
}

int64_t flow_unfinished(const flow *run) {
    return run->planned - run->finished;
}

/* Rounds are counted through all epochs. Round k's post has the number k + 1. */
static bool has_done(const flow *run, int own, int64_t round, int stage) {
    return run->agents[own].finished >=
           (round * STAGES + stage + 1) * span_size(run->seating->agents[own].workers);
}

/* Whoever last had the round's rows must be done with them. With enough rounds in an epoch, the
 * waits for in-neighbours have already seen to that. */
static bool rows_are_free(const flow *run, int64_t round) {
    int rest = deal_rounds_between_visits(run->rounds);
    bool assured = !run->sharing->deal->lending || rest >= run->seating->net->diameter;
    for (int own = 0; !assured && own < run->seating->agent_count; own++)
        if (!has_done(run, own, round - rest, ROWS))
            return false;
    return true;
}

static bool slot_is_free(const flow *run, int own, int64_t round) {
    const neighbours_state *state = run->replicas->state;
    for (int step = 1; state->net->kind == NETWORK_RING && step <= state->net->degree; step++)
        if (!has_done(run, (own + step) % state->net->nodes, round - state->slots, GATHER))
            return false;
    return true;
}

static bool posts_have_come(const flow *run, int own, int64_t round) {
    const network *net = run->seating->net;
    if (neighbours_copies_first(run->replicas->state, own))
        return has_done(run, 0, round, GATHER);
    for (int k = net->first[own]; k < net->first[own + 1]; k++)
        if (!has_done(run, net->from[k], round, POST))
            return false;
    return true;
}

/* The time from which the agent's stage may run: 0 if that is any, infinite if it must wait. */
static double ready_at(const flow *run, int own, int64_t stage) {
    int64_t round = stage / STAGES;
    if (!has_done(run, own, round, (int)(stage % STAGES) - 1))
        return INFINITY;
    if (stage % STAGES == ROWS)
        return round < run->open * run->rounds && rows_are_free(run, round) ? 0 : INFINITY;
    if (stage % STAGES == POST && !slot_is_free(run, own, round))
        return INFINITY;
    if (stage % STAGES == POST)
        return run->agents[own].due > 0 && !halt_is_due(run->replicas->task->stop)
                   ? run->agents[own].due
                   : 0;
    return posts_have_come(run, own, round) ? 0 : INFINITY;
}

static void work_on_rows(const flow *run, int worker, int64_t round, planned_epoch *epoch) {
    int own = run->seating->posts[worker].agent;
    const neighbours_state *state = run->replicas->state;
    dealer deal = *run->sharing->deal;
    deal_turn_to(&deal, round / run->rounds, (int)(round % run->rounds), run->rounds);
    view_access access = schedule_access(run->replicas, worker);
    access.note = &state->notes[own];
    if (run->seating->schedule == SCHEDULE_MINI_BATCH)
        access.frozen = neighbours_post_of(state, own, round)->weights;
    tally *found = &run->replicas->task->tallies[worker];
    *found = (tally){0};
    schedule_play(&deal, worker, &access, run->steps->work, epoch->state);
    run->workers[worker].last_rows = *found;
    tally_add(&epoch->found[worker].rows, found);
    if (run->sharing->delay_streams && worker == run->seating->agents[own].workers.begin)
        run->agents[own].due =
            schedule_draw_delay(run->sharing, run->seating->agents[own].replicas);
}

static void post_round(const flow *run, int worker, int64_t round, const planned_epoch *epoch) {
    int own = run->seating->posts[worker].agent;
    span mates = run->seating->agents[own].workers;
    if (run->steps->note_rows && gossip_holds_last(run->replicas, worker))
        for (int64_t mate = mates.begin; mate < mates.end; mate++)
            run->steps->note_rows(epoch->state, &run->workers[mate].last_rows, flow_note(run, own));
    deal_rewind(run->sharing->deal, worker);
    neighbours_post(run->replicas, worker, round + 1);
}

static void gather_round(const flow *run, int worker, int64_t round, planned_epoch *epoch) {
    int own = run->seating->posts[worker].agent;
    bool last = (round + 1) % run->rounds == 0;
    mix_job job = {run->replicas, last ? run->steps->last_step : run->steps->step, epoch->state};
    tally found = neighbours_gather(&job, worker, round + 1);
    if (!last)
        return;
    epoch->found[worker].weights = found;
    if (gossip_holds_last(run->replicas, worker))
        run->steps->note_end(epoch->state, own, flow_note(run, own));
    epoch->finished_workers++;
}

static void run_stage(flow *run, int worker, int64_t stage) {
    int64_t round = stage / STAGES;
    planned_epoch *epoch = epoch_at(run, round / run->rounds);
    if (stage % STAGES == ROWS)
        work_on_rows(run, worker, round, epoch);
    else if (stage % STAGES == POST)
        post_round(run, worker, round, epoch);
    else
        gather_round(run, worker, round, epoch);
    run->agents[run->seating->posts[worker].agent].finished++;
    bell_ring(&run->progress);
}

/* Runs the worker's next stage if it can. If only time is lacking, brings `wake` forward. */
static bool advance(flow *run, int worker, bool defers, double *wake) {
    worker_progress *progress = &run->workers[worker];
    int64_t stage = progress->begun;
    double from = ready_at(run, run->seating->posts[worker].agent, stage);
    if (from == INFINITY)
        return false;
    double now = from > 0 || defers ? clock_seconds() : 0;
    if (defers && from <= now) {
        atomic_compare_exchange_strong(&progress->ready_since, &(double){0}, now);
        from = progress->ready_since + GRACE_SECONDS;
    }
    if (from > now) {
        *wake = fmin(*wake, fmin(from, now + HALT_LOOK_SECONDS));
        return false;
    }
    if (!atomic_compare_exchange_strong(&progress->begun, &stage, stage + 1))
        return false;
    progress->ready_since = 0;
    run_stage(run, worker, stage);
    return true;
}

/* Any thread can run any stage, so it waits only for stages under way, and for delays. */
static void pump(void *context, int home) {
    flow *run = context;
    const team *workers = run->replicas->task->workers;
    const planned_epoch *goal = epoch_at(run, run->finished);
    int count = workers->worker_count;
    bool has_home = workers->thread_count == count;
    for (int at = home;; at = has_home ? home : at) {
        uint32_t heard = bell_rings(&run->progress);
        if (goal->finished_workers == count)
            return;
        double wake = INFINITY;
        int tried = 0;
        for (; tried < count && !advance(run, at, has_home && at != home, &wake); tried++)
            at = (at + 1) % count;
        if (tried == count)
            team_wait(workers, &run->progress, heard, wake);
    }
}

flow_totals flow_finish_epoch(flow *run, int64_t most_ahead) {
    problem *task = run->replicas->task;
    run->open = min_of(run->planned, run->finished + 1 + most_ahead);
    team_run(task->workers, pump, run);
    const planned_epoch *epoch = epoch_at(run, run->finished++);
    flow_totals totals = {.ahead = run->open - run->finished};
    for (int worker = 0; worker < run->seating->worker_count; worker++) {
        tally_add(&totals.rows, &epoch->found[worker].rows);
        tally_add(&totals.weights, &epoch->found[worker].weights);
    }
    for (int k = 0; k < TALLY_SIZE; k++)
        totals.weights.sum[k] /= run->seating->agent_count;
    neighbours_count_traffic(run->replicas, run->rounds);
    task->rounds_run += run->rounds;
    return totals;
}

tally *flow_note(const flow *run, int own) {
    return &((const neighbours_state *)run->replicas->state)->notes[own];
}

tally flow_mean_note(const flow *run) {
    tally mean = {0};
    for (int own = 0; own < run->seating->agent_count; own++)
        for (int k = 0; k < TALLY_SIZE; k++)
            mean.sum[k] += flow_note(run, own)->sum[k] / run->seating->agent_count;
    return mean;
}
