#include "engine/method.h"

#include "base/error.h"
#include "engine/forecast.h"
#include "engine/links.h"
#include "engine/replicas.h"
#include "numa/layout.h"
#include "numa/machine.h"

#include <math.h>
#include <string.h>

static bool is_auto(const char *name) {
    return !name || !strcmp(name, "auto");
}

static bool is_named(const char *name, const char *wanted) {
    return name && !strcmp(name, wanted);
}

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

static passel_status check_numbers(const passel_layout *layout, const passel_options *options,
                                   passel_error *error) {
    if (!(options->c >= 1e-20 && options->c <= 1e20))
        return FAIL(error, PASSEL_BAD_USAGE, "C must be from 1e-20 to 1e20, not %g", options->c);
    if (!(options->tolerance > 0))
        return FAIL(error, PASSEL_BAD_USAGE, "the tolerance must be above 0");
    if (options->max_epochs < 0 || !(options->max_seconds >= 0) || options->replicas < 0 ||
        options->rounds < 0)
        return FAIL(error, PASSEL_BAD_USAGE,
                    "epochs, seconds, replicas and rounds cannot be negative");
    if (options->replicas > layout->worker_count)
        return FAIL(error, PASSEL_BAD_USAGE, "%d replicas need as many threads, not %d",
                    options->replicas, layout->worker_count);
    return PASSEL_OK;
}

/* A repeatable run must not depend on the domains of the machine that it happens to be on. */
static int domains_in_plan(const passel_machine *machine, const passel_options *options) {
    return options->deterministic && machine->topology.is_here
               ? 1
               : layout_working_domains(&machine->layout);
}

static bool wants_sampled(const passel_options *options) {
    return is_named(options->exchange, "sampled") ||
           (is_auto(options->exchange) &&
            (options->design || options->strategy || options->budget != 0));
}

static int agents_in_plan(const passel_machine *machine, const passel_options *options) {
    int domains = domains_in_plan(machine, options);
    int replicas = options->replicas ? options->replicas : machine->layout.worker_count;
    return domains == 1 && wants_sampled(options) ? replicas : (int)min_of(domains, replicas);
}

static bool wants_replicas(const passel_options *options) {
    return options->replicas > 0 || options->rounds > 0 || !is_auto(options->schedule) ||
           !is_auto(options->exchange) || wants_sampled(options);
}

passel_status method_check(const passel_machine *machine, const passel_options *options,
                           passel_error *error) {
    if (check_numbers(&machine->layout, options, error) ||
        check_choice("loss", options->loss, "logistic", error) ||
        check_choice("method", options->method, "auto", error) ||
        check_choice("rule", options->rule, "auto, dual, newton", error) ||
        check_choice("schedule", options->schedule, "auto, serial, lock-free", error) ||
        check_choice("exchange", options->exchange, "auto, all-reduce, sampled", error) ||
        check_choice("kernel set", options->kernels, "auto, portable, avx2, avx512", error) ||
        links_check(options, wants_sampled(options), agents_in_plan(machine, options), error))
        return error->status;
    if (!is_auto(options->kernels) && !kernels_named(options->kernels))
        return FAIL(error, PASSEL_BAD_USAGE, "this processor cannot run the %s kernels",
                    options->kernels);
    bool lock_free = is_named(options->schedule, "lock-free");
    if (lock_free && options->deterministic)
        return FAIL(error, PASSEL_BAD_USAGE, "the lock-free schedule cannot be deterministic");
    if (is_named(options->rule, "newton") &&
        (lock_free || options->replicas > 1 || options->rounds > 0 || wants_sampled(options)))
        return FAIL(error, PASSEL_BAD_USAGE,
                    "the newton rule has one replica, and so no schedule, rounds or mixing to set");
    return PASSEL_OK;
}

const kernel_set *method_kernels(const passel_options *options) {
    return is_auto(options->kernels) ? kernels_best(options->deterministic)
                                     : kernels_named(options->kernels);
}

/* A replica for each worker, as far as memory allows, and at least one for each agent. */
static int choose_replicas(const problem *task, const passel_options *options, int agents) {
    if (options->replicas > 0)
        return options->replicas;
    if (is_named(options->schedule, "lock-free"))
        return agents;
    int64_t view_bytes = (task->rows->column_count + 1) * (int64_t)sizeof(float);
    int64_t affordable = 6 + problem_spare_bytes(task) * 2 / 3 / view_bytes;
    return (int)min_of(task->workers->worker_count, max_of(agents, affordable));
}

static passel_status make_plan(problem *task, const passel_options *options, method *chosen,
                               passel_error *error) {
    const passel_machine *machine = task->workers->machine;
    int agents = agents_in_plan(machine, options),
        replicas = choose_replicas(task, options, agents);
    plan *seating = &chosen->seating;
    *seating = plan_make(&machine->layout, replicas, agents, domains_in_plan(machine, options) > 1,
                         &task->memory);
    if (task->memory.failed)
        return FAIL_NO_MEMORY(error);
    seating->repeatable = options->deterministic;
    seating->lock_free = replicas < seating->worker_count && !options->deterministic &&
                         !is_named(options->schedule, "serial");
    seating->rounds = options->rounds;
    chosen->schedule = seating->lock_free ? "lock-free" : "serial";
    if (wants_sampled(options))
        return links_sample(options, seating, &chosen->own_design, error);
    links_all_reduce(task, seating);
    return PASSEL_OK;
}

passel_status method_choose(problem *task, const passel_options *options, method *chosen,
                            passel_error *error) {
    *chosen = (method){.name = "auto", .scale = sample_scale(task)};
    if (make_plan(task, options, chosen, error))
        return error->status;
    chosen->first_rule = is_named(options->rule, "newton") ? &RULE_NEWTON : &RULE_DUAL;
    if (!is_auto(options->rule))
        return PASSEL_OK;
    rule_forecast forecast;
    if (forecast_rules(task, chosen->scale, chosen->seating.replica_count, &forecast, error))
        return error->status;
    if (!wants_replicas(options) && forecast.newton_first)
        chosen->first_rule = &RULE_NEWTON;
    chosen->epoch_budget = wants_replicas(options) ? INFINITY : forecast.epoch_budget;
    chosen->fallback = chosen->first_rule == &RULE_DUAL ? &RULE_NEWTON : NULL;
    if (chosen->fallback && is_auto(options->exchange))
        return links_sample_if_cheaper(&chosen->seating, &chosen->own_design, error);
    return PASSEL_OK;
}
