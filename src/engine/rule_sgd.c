/* Stochastic gradient descent on replicas that keep their shards. With step s, an epoch moves the
 * mean of the views by about -s times the objective's gradient: the rows give the loss's part, and
 * each round shrinks the views for the penalty's. The model is a running mean over the epochs. */
#include "base/error.h"
#include "engine/flow.h"
#include "engine/rule.h"
#include "solvers/sgd.h"

#include <math.h>

/* Sorted rows in long blocks would make the steps alike. */
enum { BLOCK_ROWS = 4, LEAST_BLOCKS = 1024 };
/* In an epoch, unless the user says otherwise. A lone replica gains from rounds too, since the
 * penalty then follows the rows more closely. */
enum { ROUNDS = 4, TOKEN_LAPS = 2 };
enum { LONGEST_MOVE = 8, LEAST_BATCH_ROWS = 8, MOST_BATCHES = 1 << 16 };

typedef struct {
    rule_setting setting;
    dealer deal;
    replica_set replicas;
    scheduler sharing;
    sgd_epoch descent;
    uint32_t intercept_column;
    int rounds;
    int64_t epochs; /* that have been aimed */
    double first_step, round_step;
    flow *flow;    /* NULL unless the agents wait only for their neighbours */
    float *recent; /* in a flow: each agent's running mean, by place */
    arena memory;
} sgd_run;

static bool sees_own_steps(const plan *seating) {
    return seating->schedule != SCHEDULE_MINI_BATCH && seating->schedule != SCHEDULE_ROUND_ROBIN;
}

/* The distributed subgradient method: all the slopes of a round are taken at the agent's last post,
 * and the step is added to the mix of that and its neighbours'. */
static bool rounds_are_batches(const plan *seating) {
    return seating->net && seating->schedule == SCHEDULE_MINI_BATCH;
}

/* The steps that can be taken from one point of a view, unseen by each other. */
static double blind_steps(const sgd_run *run) {
    const plan *seating = run->setting.seating;
    if (!rounds_are_batches(seating))
        return run->sharing.overlap;
    return ceil((double)run->setting.task->all_rows / plan_all_replicas(seating) / run->rounds);
}

/* Like the mean row, but large enough for the intercept to settle however small C is. */
static double intercept_scale(const problem *task, row_scale scale) {
    if (!task->intercept)
        return 0;
    double curvature = task->loss == LOSS_LOGISTIC ? logistic_at(task->base_intercept).curvature
                                                   : task->losses.shape.typical_curvature;
    return fmax(0.3 * scale.mean_squared_norm, 2 / (task->c * task->total_weight * curvature));
}

/* The longest step that the stiffest view bears. The penalty has curvature 1, so 1 is enough. */
static double choose_first_step(const sgd_run *run) {
    const plan *seating = run->setting.seating;
    row_scale scale = run->setting.scale;
    double intercept = run->descent.intercept_scale, others = blind_steps(run) - 1;
    /* A worker's view of hot features takes its steps magnified. Unseen steps just add up, mostly
     * along the mean row. */
    double alike = sees_own_steps(seating) ? scale.squared_norm : fmax(scale.mean_squared_norm, 0);
    double stiffness = scale.squared_norm + intercept + others * (alike + intercept);
    double curvature = run->setting.task->c * problem_typical_curvature(run->setting.task);
    /* The subgradient method's bound is best with a step that goes as the root of the spectral gap.
     */
    double bearable = 1.2 * (rounds_are_batches(seating) ? sqrt(seating->net->gap) : 1);
    return fmin(1, bearable / (curvature * plan_all_replicas(seating) * stiffness));
}

/* A batch's rows should take about as long as its exchange. */
static int choose_batches(const problem *task, const plan *seating) {
    int64_t rows = task->all_rows / plan_all_agents(seating);
    int64_t worthwhile =
        4 * task->all_nonzeros / plan_all_agents(seating) / (task->rows->column_count + 1);
    int64_t batches = seating->batch_rows > 0
                          ? (rows + seating->batch_rows - 1) / seating->batch_rows
                          : min_of(max_of(ROUNDS, worthwhile), rows / LEAST_BATCH_ROWS);
    return (int)max_of(1, min_of(batches, MOST_BATCHES));
}

static int choose_rounds(const problem *task, const plan *seating) {
    if (seating->rounds > 0)
        return seating->rounds;
    if (rounds_are_batches(seating))
        return choose_batches(task, seating);
    return seating->exchange == &EXCHANGE_TOKEN ? TOKEN_LAPS * seating->replica_count : ROUNDS;
}

static tally fill_views(void *context, span part) {
    const sgd_run *run = context;
    for (int k = 0; k < run->setting.seating->replica_count; k++)
        for (int64_t j = part.begin; j < part.end; j++)
            run->replicas.view[k][j] = (float)run->setting.task->weights[j];
    return (tally){0};
}

static void descend_blocks(void *context, int worker, const view_access *access, const span *blocks,
                           int count) {
    const sgd_run *run = context;
    const plan *seating = run->setting.seating;
    sgd_epoch descent = run->descent;
    descent.reach *= replicas_dilution(seating, seating->posts[worker].agent);
    descent.frozen = access->frozen;
    sgd_descend(&descent, access->dot, access->add, access->view, blocks, count,
                &run->setting.task->tallies[worker]);
}

/* With this factor a view rests where its mean over a round is the optimum. It starts each round
 * lower by 1 + step / 2. */
static void shrink_weights(void *context, span places, float *weights, tally *found) {
    (void)found;
    double step = ((const sgd_run *)context)->round_step;
    float factor = (float)(1 / (1 + step + step * step / 2));
    for (int64_t k = 0; k < span_size(places); k++)
        weights[k] *= factor;
}

static void average_intercepts(const sgd_run *run) {
    int count = run->setting.seating->replica_count;
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += run->replicas.view[k][run->intercept_column];
    double mean =
        ranks_total(run->setting.task->ranks, sum) / plan_all_replicas(run->setting.seating);
    for (int k = 0; k < count; k++)
        run->replicas.view[k][run->intercept_column] = (float)mean;
}

/* Also counts the weights that overflowed. An exact exchange leaves one view to read. */
static tally follow_views(void *context, span part) {
    const sgd_run *run = context;
    const plan *seating = run->setting.seating;
    double *weights = run->setting.task->weights, newest = run->descent.forgetting, lost = 0;
    for (int64_t j = part.begin; j < part.end; j++)
        weights[j] *= 1 - newest;
    for (int own = 0; own < (seating->exchange->exact ? 1 : seating->agent_count); own++) {
        const float *view = run->replicas.view[seating->agents[own].replicas.begin];
        double share = seating->exchange->exact ? newest : newest / seating->agent_count;
        for (int64_t j = part.begin; j < part.end; j++)
            weights[j] +=
                view[j] * share * (j == run->intercept_column ? 1 : 1 + run->round_step / 2);
    }
    for (int64_t j = part.begin; j < part.end; j++)
        lost += !isfinite(weights[j]);
    return (tally){{lost}};
}

/* Ends an agent's epoch in a flow as follow_views would, and counts the weights that overflowed. */
static void shrink_and_follow(void *context, span places, float *weights, tally *found) {
    const sgd_run *run = context;
    shrink_weights(context, places, weights, found);
    float *recent = run->recent + places.begin, newest = (float)run->descent.forgetting;
    float middle = (float)(1 + run->round_step / 2);
    int lost = 0;
    for (int64_t k = 0; k < span_size(places); k++) {
        recent[k] += newest * (middle * weights[k] - recent[k]);
        lost += !isfinite(recent[k]);
    }
    found->sum[0] += lost;
}

static void follow_intercept(const void *state, int own, tally *note) {
    const sgd_run *run = state;
    const float *view = run->replicas.view[run->setting.seating->agents[own].replicas.begin];
    note->sum[0] += run->descent.forgetting * (view[run->intercept_column] - note->sum[0]);
}

/* The running means go on from the problem's weights and duals. */
static void take_up_means(sgd_run *run) {
    const problem *task = run->setting.task;
    run->epochs = run->setting.age;
    for (int64_t i = 0; i < task->rows->count; i++)
        run->descent.recent_dual[i] = (float)(task->sign[i] * task->dual[i]);
    for (int64_t place = 0; run->flow && place < run->replicas.place_count; place++)
        run->recent[place] = (float)task->weights[replicas_feature_at(&run->replicas, place)];
    for (int own = 0; run->flow && own < run->setting.seating->agent_count; own++)
        flow_note(run->flow, own)->sum[0] = task->weights[run->intercept_column];
}

static passel_status start_flow(sgd_run *run, passel_error *error) {
    static const flow_rule STEPS = {sizeof *run,       descend_blocks, shrink_weights,
                                    shrink_and_follow, NULL,           follow_intercept};
    if (rounds_are_batches(run->setting.seating))
        run->setting.record->batch_rows = (int64_t)blind_steps(run);
    run->recent = ARENA_ARRAY(&run->memory, float, run->replicas.place_count);
    run->flow = flow_start(&run->sharing, &STEPS, run->rounds, &run->memory);
    return run->memory.failed ? FAIL_NO_MEMORY(error) : PASSEL_OK;
}

static passel_status start(void *state, const rule_setting *setting, passel_error *error) {
    sgd_run *run = state;
    problem *task = setting->task;
    const plan *seating = setting->seating;
    run->setting = *setting;
    deal_start(&run->deal, task, seating, false, &run->memory);
    deal_cut(&run->deal,
             min_of(BLOCK_ROWS, 1 + task->rows->count / seating->agent_count / LEAST_BLOCKS));
    replicas_start(&run->replicas, &run->deal, task, &run->memory);
    schedule_start(&run->sharing, &run->deal, &run->replicas, setting->record, &run->memory);
    run->rounds = choose_rounds(task, seating);
    run->intercept_column = (uint32_t)task->rows->column_count;
    run->descent =
        (sgd_epoch){.task = task,
                    .intercept_scale = intercept_scale(task, setting->scale),
                    .longest_move = (task->loss == LOSS_LOGISTIC ? LONGEST_MOVE : HUGE_VAL) *
                                    (sees_own_steps(seating) ? 1 : blind_steps(run)),
                    .intercept_column = &run->intercept_column,
                    .recent_dual = ARENA_ARRAY(&run->memory, float, task->rows->count)};
    if (run->memory.failed)
        return FAIL_NO_MEMORY(error);
    problem_measure_norms(task);
    for (int k = 0; k < seating->replica_count; k++)
        run->replicas.view[k][run->intercept_column] = (float)task->base_intercept;
    if (setting->warm)
        for_weights(task, fill_views, run);
    run->first_step = setting->step > 0 ? setting->step : choose_first_step(run);
    if (plan_flows(seating) && start_flow(run, error))
        return error->status;
    if (setting->age > 0)
        take_up_means(run);
    return PASSEL_OK;
}

/* The step falls as 1 / sqrt(epochs), which suits averaging, until the penalty's curvature takes
 * over and 1 / epochs is better. */
static void aim_next_epoch(sgd_run *run) {
    double age = (double)run->epochs++;
    double step = run->first_step / (sqrt(1 + age) + run->first_step * age / 1.5);
    run->round_step = step / run->rounds;
    run->replicas.token_gain = fmin(1, step);
    run->descent.reach = step * run->setting.task->c * run->sharing.overlap;
    run->descent.forgetting = 5.0 / (age + 5);
}

static void step_together(sgd_run *run, epoch_outcome *outcome) {
    problem *task = run->setting.task;
    const plan *seating = run->setting.seating;
    double visits = 0;
    aim_next_epoch(run);
    for (int round = 0; round < run->rounds; round++) {
        deal_round(&run->deal, run->epochs - 1, round, run->rounds);
        visits += schedule_round(&run->sharing, descend_blocks, run).sum[SGD_VISITS];
        replicas_mix(&run->replicas, shrink_weights, run);
        if (seating->exchange->exact)
            average_intercepts(run);
    }
    problem_count_visits(task, visits);
    if (!seating->exchange->exact)
        problem_count_reduction(task, seating->agent_count,
                                task->rows->column_count * (int64_t)sizeof(float));
    outcome->stalled = ranks_any(task->ranks, for_weights(task, follow_views, run).sum[0] > 0);
}

static void step_in_flow(sgd_run *run, epoch_outcome *outcome) {
    while (flow_unfinished(run->flow) <= flow_lead(run->setting.seating, run->rounds)) {
        aim_next_epoch(run);
        flow_plan(run->flow, run);
    }
    flow_totals found = flow_finish_epoch(run->flow, outcome->most_ahead);
    run->setting.task->visits += found.rows.sum[SGD_VISITS];
    outcome->stalled = found.weights.sum[0] > 0;
    outcome->ahead = found.ahead;
}

static passel_status epoch(void *state, epoch_outcome *outcome, passel_error *error) {
    (void)error;
    sgd_run *run = state;
    (run->flow ? step_in_flow : step_together)(run, outcome);
    return PASSEL_OK;
}

static void glance(void *state) {
    const sgd_run *run = state;
    problem *task = run->setting.task;
    if (run->flow) {
        replicas_offer(&run->replicas, run->recent);
        task->weights[run->intercept_column] = flow_mean_note(run->flow).sum[0];
    } else {
        replicas_average_ranks(&run->replicas);
    }
}

static void offer(void *state) {
    glance(state);
    problem_clear_shifts(((sgd_run *)state)->setting.task);
}

static void keep(void *state, ledger *notes) {
    sgd_run *run = state;
    const problem *task = run->setting.task;
    replicas_keep(&run->replicas, notes);
    LEDGER_ARRAY(notes, task->weights, task->rows->column_count + 1);
    LEDGER_ARRAY(notes, run->descent.recent_dual, task->rows->count);
    LEDGER_ITEM(notes, run->epochs);
}

static void stop(void *state) {
    sgd_run *run = state;
    arena_release(&run->memory);
}

const rule RULE_SGD = {.name = "sgd",
                       .uses_replicas = true,
                       .wanders = true,
                       .state_size = sizeof(sgd_run),
                       .start = start,
                       .epoch = epoch,
                       .offer = offer,
                       .stop = stop,
                       .keep = keep,
                       .glance = glance};
