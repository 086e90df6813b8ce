#include "engine/method.h"

#include "base/error.h"
#include "engine/forecast.h"
#include "engine/links.h"
#include "engine/presets.h"
#include "numa/layout.h"
#include "numa/machine.h"

#include <math.h>

/* The workers that share a replica well, as the authors of Hogwild++ found. */
enum { CLUSTER_WORKERS = 10 };

/* A nonzero costs about five times as much under the hot-cold schedule, so with fewer workers than
 * this to a replica it is quicker to let one of them do all the rows. */
enum { HOT_COLD_SHARERS = 6 };

/* A design takes milliseconds up to here, and soon seconds beyond. */
enum { QUICKLY_DESIGNED_AGENTS = 32 };

/* A repeatable run must not depend on the domains of the machine that it happens to be on, and all
 * ranks must make the same plan. */
static int domains_in_plan(const passel_machine *machine, const passel_options *options) {
    return (options->deterministic && machine->topology.is_here) || machine->unlike
               ? 1
               : layout_working_domains(&machine->layout);
}

static bool wants_sampled(const passel_options *options) {
    return is_named(options->exchange, "sampled");
}

static bool wants_neighbours(const passel_options *options) {
    return is_named(options->exchange, "neighbours");
}

/* The user's number. Failing that, a schedule by which workers share a replica gets one for each
 * domain, or on a single domain one for each cluster if they are to mix. Replicas that mix by a
 * design made here are at most QUICKLY_DESIGNED_AGENTS. Otherwise 0. */
static int replicas_asked(const passel_machine *machine, const passel_options *options) {
    if (options->replicas > 0)
        return options->replicas;
    int domains = domains_in_plan(machine, options), workers = machine->layout.worker_count;
    if (machine->ranks)
        return schedule_asked(options) == SCHEDULE_SERIAL ? 0 : domains;
    if (wants_neighbours(options) && domains == 1 && options->neighbours.graph)
        return (int)min_of(workers, passel_graph_nodes(options->neighbours.graph));
    if (wants_neighbours(options) && schedule_asked(options) != SCHEDULE_LOCK_FREE)
        return domains == 1 ? workers : 0;
    if (schedule_asked(options) == SCHEDULE_SERIAL) {
        bool designs_for_replicas = domains == 1 && wants_sampled(options) && !options->design;
        return designs_for_replicas ? (int)min_of(workers, QUICKLY_DESIGNED_AGENTS) : 0;
    }
    if (domains > 1 || !(wants_sampled(options) || wants_neighbours(options) ||
                         is_named(options->exchange, "token")))
        return domains;
    return (int)min_of(workers, options->design ? passel_design_describe(options->design).nodes
                                                : max_of(2, min_of(workers / CLUSTER_WORKERS,
                                                                   QUICKLY_DESIGNED_AGENTS)));
}

int method_agents(const passel_machine *machine, const passel_options *options) {
    int domains = domains_in_plan(machine, options), asked = replicas_asked(machine, options);
    int replicas = asked ? asked : machine->layout.worker_count;
    bool gossips = wants_sampled(options) || wants_neighbours(options);
    if (machine->ranks && gossips)
        return 1;
    return domains == 1 && gossips ? replicas : (int)min_of(domains, replicas);
}

static bool wants_replicas(const passel_options *options) {
    return options->replicas > 0 || options->rounds > 0 || options->delay > 0 ||
           !is_auto(options->schedule) ||
           !(is_auto(options->exchange) || is_named(options->exchange, "groups"));
}

const kernel_set *method_kernels(const passel_options *options) {
    return is_auto(options->kernels) ? kernels_best(options->deterministic)
                                     : kernels_named(options->kernels);
}

all_reduce_kind method_all_reduce(const passel_options *options) {
    for (int kind = ALL_REDUCE_AUTO + 1; kind < ALL_REDUCE_COUNT; kind++)
        if (is_named(options->all_reduce, ALL_REDUCE_NAMES[kind]))
            return kind;
    /* MPI does not promise in which order its own sum adds. */
    return options->deterministic ? ALL_REDUCE_PSR : ALL_REDUCE_AUTO;
}

static bool splits_hot_and_cold(const passel_options *options, int64_t sharers) {
    return is_auto(options->schedule) && !is_named(options->rule, "sgd") &&
           !wants_neighbours(options) && sharers >= HOT_COLD_SHARERS;
}

/* A replica for each worker if memory allows; otherwise as many as fit and share the workers
 * evenly, or under the hot-cold schedule one for each agent. */
static int choose_replicas(const problem *task, const passel_options *options, int agents) {
    int asked = replicas_asked(task->workers->machine, options);
    if (asked > 0)
        return asked;
    int workers = task->workers->worker_count;
    int64_t view_bytes = (task->rows->column_count + 1) * (int64_t)sizeof(float);
    int64_t affordable = 6 + problem_spare_bytes(task) * 2 / 3 / view_bytes;
    if (affordable >= workers)
        return workers;
    int64_t groups = max_of(1, agents);
    int64_t per_agent = (workers + groups - 1) / groups, fitting = max_of(1, affordable / groups);
    int64_t sharers = max_of(1, (per_agent + fitting - 1) / fitting);
    if (splits_hot_and_cold(options, sharers))
        return agents;
    return (int)min_of(workers, agents * ((per_agent + sharers - 1) / sharers));
}

static schedule_kind choose_schedule(const plan *seating, const passel_options *options) {
    schedule_kind asked = schedule_asked(options);
    if (!is_auto(options->schedule) && asked != SCHEDULE_LOCK_FREE)
        return asked;
    int sharers = (seating->worker_count + seating->replica_count - 1) / seating->replica_count;
    if (splits_hot_and_cold(options, sharers))
        return SCHEDULE_HOT_COLD;
    bool may_race =
        !options->deterministic && (asked == SCHEDULE_LOCK_FREE || is_named(options->rule, "sgd"));
    return sharers > 1 && may_race ? SCHEDULE_LOCK_FREE : SCHEDULE_SERIAL;
}

static passel_status make_plan(problem *task, const passel_options *options, method *chosen,
                               passel_error *error) {
    const passel_machine *machine = task->workers->machine;
    int agents = method_agents(machine, options), replicas = choose_replicas(task, options, agents);
    plan *seating = &chosen->seating;
    *seating = plan_make(&machine->layout, replicas, agents, domains_in_plan(machine, options) > 1,
                         &task->memory);
    if (task->memory.failed)
        return FAIL_NO_MEMORY(error);
    seating->rank_count = ranks_count(task->ranks);
    seating->repeatable = options->deterministic;
    seating->schedule = choose_schedule(seating, options);
    seating->batch_rows = options->batch_rows;
    seating->rounds = options->rounds;
    seating->groups =
        (group_plan){group_route_named(options->exchange), options->group_size, options->staleness};
    task->through_leaders = is_named(options->exchange, "groups");
    seating->delay = options->delay;
    if (times_open(options->delay_times, &seating->delay_times, error))
        return error->status;
    if (wants_neighbours(options))
        return links_join_neighbours(task, options, seating, error);
    if (wants_sampled(options))
        return links_sample(task, options, seating, &chosen->own_design, error);
    /* The sgd rule reads whole views, which the sparse all-reduce does not keep. */
    if (is_named(options->rule, "sgd") && !task->ranks)
        seating->exchange =
            is_named(options->exchange, "token") ? &EXCHANGE_TOKEN : &EXCHANGE_ALL_REDUCE;
    else
        links_all_reduce(task, seating);
    return PASSEL_OK;
}

static const rule *rule_named(const char *name) {
    if (is_named(name, "admm"))
        return &RULE_ADMM;
    if (is_named(name, "proximal"))
        return &RULE_PROXIMAL;
    if (is_named(name, "newton"))
        return &RULE_NEWTON;
    return is_named(name, "sgd") ? &RULE_SGD : &RULE_DUAL;
}

/* Bundles have a plan of their own, within one process. */
static bool may_bundle(const problem *task, const passel_options *options) {
    return !wants_replicas(options) && !task->ranks && task->l1_ratio == 0;
}

passel_status method_choose(problem *task, const passel_options *options, int64_t vectors,
                            method *chosen, passel_error *error) {
    *chosen = (method){.name = options->method, .scale = sample_scale(task)};
    if (make_plan(task, options, chosen, error))
        return error->status;
    chosen->first_rule = rule_named(options->rule);
    bool shares = vectors > 1 && chosen->first_rule == &RULE_DUAL && may_bundle(task, options);
    if (!is_auto(options->rule) && !shares)
        return PASSEL_OK;
    rule_forecast forecast;
    if (forecast_rules(task, chosen->scale, &chosen->seating, &forecast, error))
        return error->status;
    if (!is_auto(options->rule))
        forecast = (rule_forecast){false,
                                   INFINITY,
                                   forecast.epoch_cost,
                                   forecast.dual_cost,
                                   INFINITY,
                                   forecast.busy_workers,
                                   forecast.patience};
    if (shares)
        chosen->bundling = bundle_shape_choose(task, chosen->scale, &forecast, vectors);
    if (!wants_replicas(options) && forecast.newton_first && !chosen->bundling.kernels)
        chosen->first_rule = &RULE_NEWTON;
    chosen->epoch_budget = wants_replicas(options) ? INFINITY : forecast.epoch_budget;
    chosen->fallback =
        is_auto(options->rule) && chosen->first_rule == &RULE_DUAL ? &RULE_NEWTON : NULL;
    if (chosen->fallback && is_auto(options->exchange))
        return links_sample_if_cheaper(&chosen->seating, &chosen->own_design, error);
    return PASSEL_OK;
}
