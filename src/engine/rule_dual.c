/* Dual coordinate ascent on replicas: deal the rows, update, merge, move the momentum's centre. */
#include "base/error.h"
#include "engine/flow.h"
#include "engine/hot_cold.h"
#include "engine/links.h"
#include "engine/replicas.h"
#include "engine/steering.h"
#include "solvers/dual_ascent.h"
#include "solvers/warm_duals.h"

#include <math.h>

typedef struct {
    rule_setting setting;
    dealer deal;
    replica_set replicas;
    scheduler sharing;
    ascent_epoch ascent;
    steering helm;

    float *settled,
        *centre; /* by place; `settled` is the last merge, before momentum moved it on */

    bool discarded; /* the views are to be restored from the problem's weights */

    flow *flow;      /* NULL unless the agents wait only for their neighbours */
    tally last_rows; /* of the flow's last finished epoch */

    double cold_caution;
    double gap_at_repair;
    bool repair_due; /* as soon as the agents have met */
    arena memory;
} dual_run;

static void ascend_blocks(void *context, int worker, const view_access *access, const span *blocks,
                          int count) {
    const dual_run *run = context;
    const plan *seating = run->setting.seating;
    ascent_epoch ascent = run->ascent;
    ascent.reach *= replicas_dilution(seating, seating->posts[worker].agent) * run->sharing.overlap;
    ascent.dot = access->dot;
    ascent.add = access->add;
    ascent.lane = access->lane;
    if (access->note)
        ascent.intercept = steering_noted_intercept(&run->helm, access->note);
    tally *found = &run->setting.task->tallies[worker];
    if (run->deal.substituted)
        loans_ascend(run->setting.loans, &ascent, access->view, blocks, count, found);
    else
        dual_ascend(&ascent, access->view, blocks, count, found);
}

/* Rows that overtake each other on a cold feature seldom push the same way, so a tenth of them
 * count as if they did. That share rises, up to all, if the gap does not fall. */
static void weigh_cold_entries(dual_run *run) {
    if (!run->sharing.hot_cold)
        return;
    double overtaking = run->cold_caution * hot_cold_unseen_rows(&run->sharing);
    run->ascent.cold_reach = 1.0 / run->sharing.overlap;
    run->ascent.cold_stiffness =
        run->ascent.cold_reach * (1 + overtaking / plan_all_replicas(run->setting.seating));
}

static void aim_ascent(dual_run *run) {
    const problem *task = run->setting.task;
    const plan *seating = run->setting.seating;
    int intercepts = seating->schedule == SCHEDULE_LOCK_FREE || run->sharing.overlap > 1
                         ? seating->worker_count
                         : seating->replica_count;
    run->ascent.reach = task->c / run->helm.momentum.step.next_strength;
    run->ascent.intercept_reach = task->c * intercepts * seating->rank_count * run->helm.softness;
    run->ascent.step_caution = 1 / run->helm.momentum.relaxation;
    run->ascent.negligible_dual = run->helm.negligible_dual;

    run->ascent.longest_rest = run->helm.longest_rest;
    run->ascent.drift = run->helm.drift;
    run->ascent.negligible_gap = run->helm.negligible_gap;
}

/* An epoch's rounds, but for the last one's exchange. Ranks add up their tallies only at its end,
 * and until then each moves the intercept as if all the others did the same. */
static tally update_rows(dual_run *run) {
    int rounds = links_dual_rounds(run->setting.seating);
    aim_ascent(run);
    double imbalance = run->helm.imbalance;
    tally all = {0};
    for (int round = 0; round < rounds; round++) {
        if (round > 0)
            replicas_mix(&run->replicas, NULL, NULL);
        run->ascent.intercept = steering_intercept(&run->helm);
        deal_round(&run->deal, run->helm.epochs, round, rounds);
        weigh_cold_entries(run);
        tally found = schedule_round(&run->sharing, ascend_blocks, run);
        run->helm.imbalance += run->setting.seating->rank_count * found.sum[ASCENT_IMBALANCE];
        tally_add(&all, &found);
    }
    ranks_sum(run->setting.task->ranks, all.sum, TALLY_SIZE);
    run->helm.imbalance = imbalance + all.sum[ASCENT_IMBALANCE];
    return all;
}

/* Without momentum, the first view of a lone agent holds the merged weights as it is. */
static bool merges_in_view(const dual_run *run) {
    const plan *seating = run->setting.seating;
    return !momentum_is_on(run->helm.momentum.step) && seating->agent_count == 1 && !seating->net &&
           (seating->exchange->exact || seating->rank_count == 1);
}

static void move_weights(void *context, span places, float *weights, tally *found) {
    const dual_run *run = context;
    found->sum[MOMENTUM_SQUARES] += sum_of_squares(span_size(places), weights);
    if (!merges_in_view(run))
        momentum_apply(run->helm.momentum.step, span_size(places), weights,
                       run->settled + places.begin, run->centre + places.begin, found);
}

static void review_cold_caution(dual_run *run, double seen) {
    const steering *helm = &run->helm;
    if (helm->epochs > 2 && seen > (helm->momentum.step.strength > 1 ? 1.2 : 0.7) * helm->gaps_seen)
        run->cold_caution = fmin(1, 2 * run->cold_caution);
}

static void rebuild_weights(void *context, span places, float *weights, tally *found) {
    (void)found;
    const dual_run *run = context;
    /* In a flow, the next epoch has been planned already. */
    momentum_step step = run->helm.momentum.step;
    double strength = run->flow ? step.strength : step.next_strength, c = run->setting.task->c;
    for (int64_t place = places.begin; place < places.end; place++) {
        double sum = c * run->setting.sweep->total[replicas_feature_at(&run->replicas, place)];
        weights[place - places.begin] = momentum_weight(strength, sum, run->centre[place]);
    }
}

static void narrow_weights(void *context, span features, float *weights, tally *found) {
    (void)found;
    const problem *task = context;
    for (int64_t j = features.begin; j < features.end; j++)
        weights[j - features.begin] = (float)task->weights[j];
}

static void restore_views(dual_run *run) {
    if (!run->discarded)
        return;

    replicas_overwrite(&run->replicas, narrow_weights, run->setting.task);
    run->discarded = false;
}

static void take_sum_of_duals(dual_run *run) {
    run->helm.imbalance = run->setting.sweep->total[run->setting.task->rows->column_count];
    replicas_overwrite(&run->replicas, rebuild_weights, run);
    run->discarded = false;
}

static void hand_out_notes(const dual_run *run) {
    for (int own = 0; run->flow && own < run->setting.seating->agent_count; own++)
        *flow_note(run->flow, own) = steering_note(&run->helm);
}

/* Rounding and lost updates make the views drift from the duals: sum them afresh. */
static void repair(void *state) {
    dual_run *run = state;
    sweep_run(run->setting.sweep, (sweep_job){.weight = run->setting.task->dual});
    take_sum_of_duals(run);
    hand_out_notes(run);
}

static void centre_on_weights(void *context, span places, float *weights, tally *found) {
    (void)weights, (void)found;
    const dual_run *run = context;
    for (int64_t place = places.begin; place < places.end; place++)
        run->settled[place] = run->centre[place] =
            (float)run->setting.task->weights[replicas_feature_at(&run->replicas, place)];
}

static void start_warm(dual_run *run) {
    const problem *task = run->setting.task;
    if (!run->setting.has_duals)
        warm_duals_suit(run->setting.task);
    sweep_run(run->setting.sweep, (sweep_job){.weight = task->dual});
    if (!run->setting.has_duals)
        warm_duals_scale(run->setting.sweep);
    if (momentum_is_on(run->helm.momentum.step))
        replicas_overwrite(&run->replicas, centre_on_weights, run);
    take_sum_of_duals(run);
    steering_resume(&run->helm, task->weights[task->rows->column_count]);
}

static void note_rows(const void *state, const tally *rows, tally *note) {
    steering_note_rows(&((const dual_run *)state)->helm, rows, note);
}

static void note_merge(const void *state, int own, tally *note) {
    (void)own;
    steering_note_merge(&((const dual_run *)state)->helm, note);
}

/* Nothing is known yet that could steer the first two epochs. */
static passel_status start_flow(dual_run *run, passel_error *error) {
    static const flow_rule STEPS = {sizeof *run,  ascend_blocks, NULL,
                                    move_weights, note_rows,     note_merge};
    run->flow =
        flow_start(&run->sharing, &STEPS, links_dual_rounds(run->setting.seating), &run->memory);
    if (run->memory.failed)
        return FAIL_NO_MEMORY(error);
    hand_out_notes(run);
    for (int k = 0; k < 2; k++) {
        aim_ascent(run);
        momentum_plan(&run->helm.momentum, run->helm.momentum.stiffness);
        flow_plan(run->flow, run);
    }
    run->helm.momentum.epochs = 0;
    return PASSEL_OK;
}

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    dual_run *run = state;
    problem *task = setting->task;
    const plan *seating = setting->seating;
    run->setting = *setting;
    deal_start(&run->deal, task, seating, true, &run->memory);
    bool stirs = !schedule_has_batches(seating->schedule) && deal_for_stirring(&run->deal);
    replicas_start(&run->replicas, &run->deal, task, &run->memory);
    schedule_start(&run->sharing, &run->deal, &run->replicas, setting->record, &run->memory);
    run->settled = ARENA_ARRAY(&run->memory, float, run->replicas.place_count);
    run->centre = ARENA_ARRAY(&run->memory, float, run->replicas.place_count);
    if (!links_keep_agents_close(seating)) {
        run->replicas.carried[0] = run->settled;
        run->replicas.carried[1] = run->centre;
    }
    run->ascent = (ascent_epoch){.task = task,
                                 .logit = ARENA_ARRAY(&run->memory, float, task->rows->count),
                                 .rest = ARENA_ARRAY(&run->memory, uint8_t, task->rows->count),
                                 .stirs = stirs,
                                 .shares_view = seating->schedule != SCHEDULE_SERIAL,
                                 .norm_cap = ASCENT_NORM_CAP * setting->scale.squared_norm};
    if (run->memory.failed)
        return FAIL_NO_MEMORY(error);
    run->helm = steering_start(&run->setting, plan_all_replicas(seating) * run->sharing.overlap);
    run->gap_at_repair = 1;
    run->cold_caution = 0.1;
    if (setting->warm)
        start_warm(run);
    dual_ascent_resume(&run->ascent);
    return plan_flows(seating) ? start_flow(run, error) : PASSEL_OK;
}

static flow_totals step_together(dual_run *run) {
    restore_views(run);
    tally rows = update_rows(run);
    if (run->deal.substituted)
        loans_return(run->setting.loans, run->setting.task, &run->ascent);
    steering_plan(&run->helm, &rows);
    tally weights = replicas_mix(&run->replicas, move_weights, run);
    if (!run->setting.seating->exchange->exact)
        ranks_sum(run->setting.task->ranks, weights.sum, TALLY_SIZE);
    return (flow_totals){rows, weights};
}

/* The next epoch can begin before this one ends, so it is steered by the one before. */
static flow_totals step_in_flow(dual_run *run, int64_t most_ahead) {
    if (flow_unfinished(run->flow) < 2) {
        aim_ascent(run);
        steering_plan(&run->helm, &run->last_rows);
        flow_plan(run->flow, run);
    }
    flow_totals found = flow_finish_epoch(run->flow, run->repair_due ? 0 : most_ahead);
    run->last_rows = found.rows;
    run->helm.imbalance += found.rows.sum[ASCENT_IMBALANCE];
    return found;
}

/* A batch's conflicts are those of the rank's own rows, so no others can stand in for them. */
static bool lends_to_ranks(const dual_run *run) {
    return run->setting.task->ranks && run->helm.epochs % 2 == 1 &&
           !schedule_has_batches(run->setting.seating->schedule);
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    dual_run *run = state;
    problem *task = run->setting.task;
    run->deal.substituted = lends_to_ranks(run);
    if (run->deal.substituted && loans_leave(run->setting.loans, task, &run->ascent, error))
        return error->status;
    flow_totals found = run->flow ? step_in_flow(run, outcome->most_ahead) : step_together(run);
    /* Rows of weight 0 keep a norm of 0, which nothing reads. */
    task->norms_known = true;
    task->visits += found.rows.sum[ASCENT_VISITS];
    task->traffic.borrowed_bytes += (int64_t)found.rows.sum[BORROWED_BYTES];
    /* Agents that stay apart each lag in their own way, which largely cancels in their mean. */
    if (run->replicas.carried[0])
        found.weights.sum[MOMENTUM_LAG] /= plan_all_agents(run->setting.seating);
    review_cold_caution(run, found.rows.sum[ASCENT_GAPS]);
    *outcome = steering_review(&run->helm, &found.rows, &found.weights);
    /* No row's gap shows what the ranks disagree on, and a certificate costs them more. */
    outcome->gap *= task->ranks ? 1.5 : 1;
    outcome->ahead = found.ahead;
    run->repair_due |= run->setting.seating->schedule == SCHEDULE_LOCK_FREE &&
                       outcome->gap < run->gap_at_repair / 30;
    if (run->repair_due && found.ahead == 0) {
        repair(run);
        run->gap_at_repair = outcome->gap;
        run->repair_due = false;
    }
    return PASSEL_OK;
}

/* Returns the steering, with the mean of the agents' notes in a flow. */
static steering put_weights(const dual_run *run) {
    problem *task = run->setting.task;
    steering helm = run->helm;
    replicas_offer(&run->replicas, merges_in_view(run) ? run->replicas.view[0] : run->settled);
    if (run->flow) {
        tally mean = flow_mean_note(run->flow);
        steering_read_note(&helm, &mean);
    }
    task->weights[task->rows->column_count] = helm.merged_intercept;
    return helm;
}

static void glance(void *state) {
    put_weights(state);
}

static void offer(void *state) {
    dual_run *run = state;
    problem *task = run->setting.task;
    run->helm = put_weights(run);
    problem_clear_shifts(task);
    /* The views now repeat the weights, and the certificate's sum is quicker on their used pages
     * than on fresh ones. */
    run->discarded = merges_in_view(run);
    if (run->discarded)
        replicas_discard(&run->replicas);
}

static void stop(void *state) {
    dual_run *run = state;
    arena_release(&run->memory);
}

static void keep(void *state, ledger *notes) {
    dual_run *run = state;
    problem_measure_norms(run->setting.task);
    steering_keep(&run->helm, notes);
    replicas_keep(&run->replicas, notes);
    dual_ascent_keep(&run->ascent, notes);
    LEDGER_ARRAY(notes, run->settled, run->replicas.place_count);
    LEDGER_ARRAY(notes, run->centre, run->replicas.place_count);
    LEDGER_ITEM(notes, run->cold_caution);
    LEDGER_ITEM(notes, run->gap_at_repair);
}

const rule RULE_DUAL = {"dual", true, sizeof(dual_run), start,           epoch, offer,
                        repair, stop, .keep = keep,     .glance = glance};
