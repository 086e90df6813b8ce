#include "engine/links.h"

#include "base/error.h"

#include "design/mixing.h"
#include "engine/neighbours.h"
#include "engine/presets.h"
#include "ranks/design_copy.h"

#include <math.h>
#include <unistd.h>

enum { MOST_ROUNDS = 256, MOST_NEIGHBOUR_ROUNDS = 1024, LONGEST_DELAY = 60 };
/* On the scale of links between domains. */
enum { SAME_HOST_COST = 20, OTHER_HOST_COST = 100 };

static int strategy_of(const passel_options *options) {
    return options->strategy ? mixing_find_name(STRATEGY_NAMES, STRATEGY_COUNT, options->strategy)
                             : STRATEGY_COLUMNS;
}

passel_status links_check(const passel_options *options, bool sampled, int agents,
                          passel_error *error) {
    bool designing = options->strategy || options->budget != 0;
    if (!sampled && (designing || options->design))
        return FAIL(error, PASSEL_BAD_USAGE,
                    "a design, strategy or budget needs the sampled exchange");
    if (designing && options->design)
        return FAIL(error, PASSEL_BAD_USAGE, "a saved design has its own strategy and budget");
    if (options->design && options->design->mix.nodes != agents)
        return FAIL(
            error, PASSEL_BAD_USAGE,
            "the design is for %d nodes, but this run has %d agents: one for each rank or NUMA "
            "domain, or on a single domain one for each replica",
            options->design->mix.nodes, agents);
    if (sampled && agents > PASSEL_MAX_DESIGN_NODES)
        return FAIL(error, PASSEL_BAD_USAGE, "sampled mixing takes at most %d agents, not %d",
                    PASSEL_MAX_DESIGN_NODES, agents);
    passel_design_options wanted = {.strategy = options->strategy, .budget = options->budget};
    return passel_design_check_options(&wanted, error);
}

/* Left to itself, the search may choose every link, which an all-reduce beats outright. So unless
 * the user says otherwise, a round costs at most what one link for each agent would. */
static passel_status design_for(int agents, const double *link_costs, mixing_strategy strategy,
                                double budget, passel_design **made, passel_error *error) {
    double most = 1.0 / (double)max_of(1, agents - 1);
    passel_status status = mixing_design_quickly(agents, link_costs, strategy, budget, made, error);
    if (status != PASSEL_OK || budget != 0 || strategy != STRATEGY_COLUMNS ||
        (*made)->mix.budget <= most)
        return status;
    passel_design_free(*made);
    *made = NULL;
    return mixing_design_quickly(agents, link_costs, strategy, most, made, error);
}

/* Rank 0 designs for all, since OpenBLAS rounds differently on different processors. */
static passel_status design_for_ranks(problem *task, const passel_options *options,
                                      passel_design **made, passel_error *error) {
    int count = ranks_count(task->ranks);
    double *costs = ARENA_ARRAY(&task->memory, double, (int64_t)count *count);
    if (!costs)
        return FAIL_NO_MEMORY(error);
    for (int k = 0; k < count * count; k++)
        costs[k] = ranks_host(task->ranks, k / count) == ranks_host(task->ranks, k % count)
                       ? SAME_HOST_COST
                       : OTHER_HOST_COST;
    passel_status status =
        ranks_own(task->ranks) > 0
            ? PASSEL_OK
            : design_for(count, costs, strategy_of(options), options->budget, made, error);
    return ranks_share_failure(task->ranks, status, error);
}

passel_status links_sample(problem *task, const passel_options *options, plan *seating,
                           passel_design **made, passel_error *error) {
    if (!options->design &&
        (task->ranks ? design_for_ranks(task, options, made, error)
                     : design_for(seating->agent_count, seating->link_costs, strategy_of(options),
                                  options->budget, made, error)))
        return error->status;
    seating->exchange = task->ranks ? &EXCHANGE_RANKS_SAMPLED : &EXCHANGE_SAMPLED;
    seating->design = options->design ? options->design : *made;
    if (task->ranks && ranks_own(task->ranks) == 0)
        design_send(task->ranks, seating->design);
    else if (task->ranks)
        seating->design = *made = design_receive(task->ranks);
    return seating->design ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

void links_all_reduce(const problem *task, plan *seating) {
    /* With many nonzeros to a feature in each shard, nearly every agent holds nearly every one. Few
     * agents save too little to pay for the packing. */
    bool sparse = seating->agent_count >= 4 &&
                  rows_nonzeros(task->rows) / seating->agent_count < 8 * task->rows->column_count;
    seating->exchange = sparse ? &EXCHANGE_SPARSE_ALL_REDUCE : &EXCHANGE_ALL_REDUCE;
    if (task->ranks)
        seating->exchange = &EXCHANGE_RANKS_ALL_REDUCE;
}

static int rounds_to_agree(const passel_design *design) {
    /* The share of the squared disagreement that an epoch may leave without costing epochs. */
    const double left = 0.2;
    if (!design || design->mix.rho <= left)
        return 1;
    return (int)fmin(MOST_ROUNDS, ceil(log(left) / log(design->mix.rho)));
}

/* An epoch's momentum magnifies a disagreement at most 3 + 4 * inertia times, so it is stable if
 * the epoch's rounds leave a seventh. */
static double rounds_for_momentum(const network *net) {
    return net->gap < 1 ? ceil(log(1.0 / 7) / log1p(-net->gap)) : 1;
}

int links_dual_rounds(const plan *seating) {
    const network *net = seating->net;
    if (seating->rounds > 0)
        return seating->rounds;
    if (!net)
        return rounds_to_agree(seating->design);
    int rounds = (int)fmin(MOST_NEIGHBOUR_ROUNDS, rounds_for_momentum(net));
    /* With fewer, an agent would also have to wait for those that lend it rows. */
    while (deal_rounds_between_visits(rounds) < net->diameter && rounds < MOST_NEIGHBOUR_ROUNDS)
        rounds++;
    return rounds;
}

bool links_keep_agents_close(const plan *seating) {
    return seating->exchange->exact ||
           (seating->net && links_dual_rounds(seating) >= rounds_for_momentum(seating->net));
}

passel_status links_check_neighbours(const passel_options *options, int agents,
                                     passel_error *error) {
    if (!(options->delay >= 0 && options->delay <= LONGEST_DELAY))
        return FAIL(error, PASSEL_BAD_USAGE, "a delay is from 0 to %d seconds, not %g",
                    LONGEST_DELAY, options->delay);
    if (times_open(options->delay_times, &(task_times){0}, error))
        return error->status;
    if (is_named(options->exchange, "neighbours"))
        return network_outline(options->neighbours, agents, &(network){0}, error);
    return names_graph(options)
               ? FAIL(error, PASSEL_BAD_USAGE, "a graph or a degree needs the neighbours exchange")
               : PASSEL_OK;
}

passel_status links_join_neighbours(problem *task, const passel_options *options, plan *seating,
                                    passel_error *error) {
    double bytes = neighbours_bytes(seating, task->rows->column_count);
    if (bytes > (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE))
        return FAIL(
            error, PASSEL_NO_MEMORY,
            "%d agents need %.1f GB for their copies of the weights, more than this machine has",
            seating->agent_count, bytes / 1e9);
    network *net = ARENA_ARRAY(&task->memory, network, 1);
    if (!net)
        return FAIL_NO_MEMORY(error);
    seating->exchange = task->ranks ? &EXCHANGE_RANKS_NEIGHBOURS : &EXCHANGE_NEIGHBOURS;
    seating->net = net;
    return network_make(options->neighbours, plan_all_agents(seating), task->seed, &task->memory,
                        net, error);
}

passel_status links_sample_if_cheaper(plan *seating, passel_design **made, passel_error *error) {
    int agents = seating->agent_count;
    if (agents < 4 || agents > PASSEL_MAX_DESIGN_NODES || seating->exchange != &EXCHANGE_ALL_REDUCE)
        return PASSEL_OK;
    /* An epoch's distance-weighted traffic, for each feature. */
    double all_reduce = 0, nearest = INFINITY;
    for (int k = 0; k < agents * agents; k++) {
        if (k / agents == k % agents)
            continue;
        all_reduce += 2 * seating->link_costs[k] / agents;
        nearest = fmin(nearest, seating->link_costs[k]);
    }
    /* No design measured has done with less than three sends from each agent. */
    if (all_reduce <= 3 * agents * nearest)
        return PASSEL_OK;
    passel_status status =
        design_for(agents, seating->link_costs, STRATEGY_COLUMNS, 0, made, error);
    if (status != PASSEL_OK || !*made)
        return status;
    const double extra_epochs = 1.3;
    if (extra_epochs * rounds_to_agree(*made) * (*made)->mix.cost < all_reduce) {
        seating->exchange = &EXCHANGE_SAMPLED;
        seating->design = *made;
    }
    return PASSEL_OK;
}
