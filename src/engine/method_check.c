/* Refuses unknown names, numbers out of range, and combinations that cannot work. */
#include "base/error.h"
#include "engine/links.h"
#include "engine/method.h"
#include "engine/presets.h"
#include "engine/row_weights.h"
#include "numa/machine.h"

#include <stdio.h>

enum { MOST_ROUNDS = 1 << 16 };

/* `choices` is a list such as "auto, dual, newton". */
static passel_status check_choice(const char *axis, const char *name, const char *choices,
                                  passel_error *error) {
    for (const char *at = choices; name && *at; at += strspn(at, ", ")) {
        size_t length = strcspn(at, ",");
        if (length == strlen(name) && !strncmp(at, name, length))
            return PASSEL_OK;
        at += length;
    }
    return name ? FAIL(error, PASSEL_BAD_USAGE, "unknown %s '%s'; choose from %s", axis, name,
                       choices)
                : PASSEL_OK;
}

static void list_choice(char *list, size_t size, const char *name) {
    size_t used = strlen(list);
    snprintf(list + used, size - used, "%s%s", used ? ", " : "", name);
}

static passel_status check_names(const passel_options *options, passel_error *error) {
    char methods[256] = "", schedules[256] = "auto", losses[256] = "";
    for (int k = 0; k < LOSS_COUNT; k++)
        list_choice(losses, sizeof losses, LOSSES[k].name);
    for (int k = 0; preset_name(k); k++)
        list_choice(methods, sizeof methods, preset_name(k));
    for (int k = 0; k < SCHEDULE_COUNT; k++)
        list_choice(schedules, sizeof schedules, SCHEDULE_NAMES[k]);
    if (check_choice("loss", options->loss, losses, error) ||
        check_choice("method", options->method, methods, error) ||
        check_choice("rule", options->rule, "auto, dual, newton, proximal, sgd, admm", error) ||
        check_choice("schedule", options->schedule, schedules, error) ||
        check_choice("exchange", options->exchange,
                     "auto, all-reduce, sampled, token, neighbours, groups, leader-ring, master",
                     error) ||
        check_choice("all-reduce", options->all_reduce, "auto, dense, ring, psr", error) ||
        check_choice("kernel set", options->kernels, "auto, portable, avx2, avx512", error))
        return error->status;
    if (!is_auto(options->kernels) && !kernels_named(options->kernels))
        return FAIL(error, PASSEL_BAD_USAGE, "this processor cannot run the %s kernels",
                    options->kernels);
    return PASSEL_OK;
}

static passel_status check_numbers(const passel_layout *layout, const passel_options *options,
                                   passel_error *error) {
    if (!(options->c >= PASSEL_MIN_C && options->c <= PASSEL_MAX_C))
        return FAIL(error, PASSEL_BAD_USAGE, "C must be from 1e-20 to 1e20, not %g", options->c);
    if (!(options->l1_ratio >= 0 && options->l1_ratio <= 1))
        return FAIL(error, PASSEL_BAD_USAGE, "the L1 ratio must be from 0 to 1, not %g",
                    options->l1_ratio);
    if (!(options->tolerance > 0))
        return FAIL(error, PASSEL_BAD_USAGE, "the tolerance must be above 0");
    if (options->max_epochs < 0 || !(options->max_seconds >= 0) || options->replicas < 0 ||
        options->rounds < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "epochs, seconds, replicas and rounds cannot be negative");
    if (options->rounds > MOST_ROUNDS)
        return FAIL(error, PASSEL_BAD_USAGE, "an epoch has at most %d rounds", MOST_ROUNDS);
    if (options->step != 0 && !(options->step >= 1e-30 && options->step <= 1e20))
        return FAIL(error, PASSEL_BAD_USAGE, "the step must be from 1e-30 to 1e20, not %g",
                    options->step);
    if (options->batch_rows < 0)
        return FAIL(error, PASSEL_BAD_USAGE, "a batch cannot have a negative number of rows");
    if (options->replicas > layout->worker_count)
        return FAIL(error, PASSEL_BAD_USAGE, "%d replicas need as many threads, not %d",
                    options->replicas, layout->worker_count);
    return PASSEL_OK;
}

/* The same as find_objection, for the rules that take Newton steps and for the L1 penalty. */
static const char *find_rule_objection(const passel_options *options) {
    bool proximal = is_named(options->rule, "proximal");
    bool replicated = schedule_asked(options) != SCHEDULE_SERIAL || options->replicas > 1 ||
                      options->rounds > 0 || is_named(options->exchange, "token") ||
                      is_named(options->exchange, "sampled") ||
                      is_named(options->exchange, "neighbours") || options->delay > 0;
    if (options->l1_ratio > 0 && !proximal && !is_named(options->rule, "admm"))
        return "an L1 ratio above 0 needs the proximal rule or admm: the dual, newton and sgd "
               "rules make "
               "no exact zeros";
    if (proximal && options->l1_ratio == 0)
        return "the proximal rule needs an L1 ratio above 0; try newton";
    if (proximal && replicated)
        return "an L1 ratio above 0 is for the proximal rule, which has one replica, and so no "
               "schedule, rounds, mixing or delays to set";
    if (is_named(options->rule, "newton") && replicated)
        return "the newton rule has one replica, and so no schedule, rounds, mixing or delays to "
               "set";
    return NULL;
}

/* The same as find_objection, for the admm rule and for the exchanges that have leaders. */
static const char *find_admm_objection(const passel_machine *machine,
                                       const passel_options *options) {
    const group_route *route = group_route_named(options->exchange);
    bool admm = is_named(options->rule, "admm");
    if (options->group_size < 0 || options->staleness < 0)
        return "the group size and the staleness cannot be negative";
    if ((options->group_size > 0 || options->staleness > 0) && !(admm && route))
        return "a group size or a staleness needs psra-hgadmm, admmlib or ad-admm: any other "
               "method waits for all ranks";
    if (!admm)
        return route && !route->whole_hosts
                   ? "the leader-ring and master exchanges go on with stale sums, on which only "
                     "the admm rule converges; try groups"
                   : NULL;
    if (!route && !is_auto(options->exchange) && !is_named(options->exchange, "all-reduce"))
        return "the admm rule cannot converge without the sum over all workers, so its exchange is "
               "all-reduce, groups, leader-ring or master";
    if (schedule_asked(options) != SCHEDULE_SERIAL || options->delay > 0)
        return "each of the admm rule's workers solves its own rows alone, so it has no schedule "
               "or delays to set";
    if (route && machine->ranks && options->deterministic)
        return "groups form in the order in which ranks arrive, so they cannot be deterministic; "
               "try --method admm";
    return NULL;
}

/* Why the axes do not go together, or NULL if they do. */
static const char *find_objection(const passel_options *options) {
    schedule_kind schedule = schedule_asked(options);
    bool sgd = is_named(options->rule, "sgd"), token = is_named(options->exchange, "token");
    bool neighbours = is_named(options->exchange, "neighbours");
    if (schedule == SCHEDULE_LOCK_FREE && options->deterministic)
        return "the lock-free schedule cannot be deterministic";
    const char *of_rule = find_rule_objection(options);
    if (of_rule)
        return of_rule;
    if (neighbours && schedule > SCHEDULE_LOCK_FREE && schedule != SCHEDULE_MINI_BATCH)
        return "the neighbours exchange has no barriers, so its schedule is serial, lock-free or "
               "mini-batch";
    if (neighbours && options->batch_rows > 0 && options->rounds > 0)
        return "among neighbours a round is one batch, so give the rounds or the batch size";
    if (token && !sgd)
        return "the dual rule cannot converge under the token exchange, which does not keep the "
               "replicas' mean";
    if (schedule == SCHEDULE_MINI_BATCH && !sgd)
        return "the dual rule cannot use the mini-batch schedule: a whole batch of its steps would "
               "overshoot; try cyclades-hot";
    if (schedule == SCHEDULE_HOT_COLD && sgd)
        return "the hot-cold schedule is for the dual rule; try cyclades-hot";
    if (options->shard_by_label && loss_named(options->loss) == LOSS_SQUARED)
        return "regression has no classes to shard by";
    if (options->step != 0 && !sgd)
        return "only the sgd rule has a step size";
    if (options->batch_rows > 0 &&
        (!schedule_has_batches(schedule) || schedule == SCHEDULE_ROUND_ROBIN))
        return "only the cyclades, cyclades-hot and mini-batch schedules have a batch size";
    return NULL;
}

passel_status method_check(const passel_machine *machine, const passel_options *options,
                           passel_error *error) {
    if (check_numbers(&machine->layout, options, error) || check_names(options, error) ||
        row_weights_check(options, error) ||
        links_check(options, is_named(options->exchange, "sampled"),
                    method_agents(machine, options) * ranks_count(machine->ranks), error) ||
        links_check_neighbours(
            options, method_agents(machine, options) * ranks_count(machine->ranks), error))
        return error->status;
    const char *objection = find_admm_objection(machine, options);
    if (!objection)
        objection = find_objection(options);
    if (!objection && machine->ranks && is_named(options->exchange, "token"))
        objection =
            "the token exchange does not cross ranks; use all-reduce, sampled or neighbours";
    return objection ? FAIL(error, PASSEL_BAD_USAGE, "%s", objection) : PASSEL_OK;
}
