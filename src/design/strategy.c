#include "design/strategy.h"

#include "base/blas.h"
#include "base/clock.h"
#include "base/error.h"
#include "design/baselines.h"
#include "design/columns.h"
#include "design/cost.h"
#include "design/single.h"

static const double LEAST_BUDGET = 1e-6;

typedef struct {
    const design_request *request;
    design_task task;
    master_problem master;
    mixture results[STRATEGY_COUNT];
    double seconds[STRATEGY_COUNT]; /* each one's own work */
} contest;

static bool builds_on(const design_request *request, int strategy, int earlier) {
    switch (strategy) {
    case STRATEGY_PERIODIC:
        return earlier == STRATEGY_VANILLA;
    case STRATEGY_GREEDY:
    case STRATEGY_SPARSIFY:
        return earlier == STRATEGY_FASTEST;
    case STRATEGY_LMS:
        return earlier >= STRATEGY_FASTEST;
    case STRATEGY_COLUMNS:
        return earlier <= STRATEGY_PERIODIC || (!request->quick && earlier >= STRATEGY_FASTEST);
    default:
        return false;
    }
}

static bool add_active(contest *run, const mixture *single) {
    candidate_pool *pool = &run->master.pool;
    if (!pool_add(&run->task, pool, &single->candidates[0]))
        return false;
    pool->entries[pool->count - 1].active = true;
    return true;
}

/* The optimum can be one matrix at exactly its cost, which a search only comes near. */
static bool design_lms(contest *run, mixture *mix) {
    *mix = task_no_mixture(&run->task, STRATEGY_LMS);
    if (!add_active(run, &run->results[STRATEGY_FASTEST]) || !master_search(&run->master, mix))
        return false;
    for (int single = STRATEGY_FASTEST; single < STRATEGY_LMS; single++)
        task_keep_better(&run->task, mix, &run->results[single]);
    master_certify(&run->master, mix);
    return true;
}

static bool design_columns(contest *run, mixture *mix) {
    bool quick = run->request->quick;
    const mixture *lms = &run->results[STRATEGY_LMS];
    *mix = task_no_mixture(&run->task, STRATEGY_COLUMNS);
    task_keep_better(&run->task, mix, &run->results[STRATEGY_PERIODIC]);
    if (!quick)
        task_keep_better(&run->task, mix, lms);
    if (!add_active(run, &run->results[STRATEGY_VANILLA]) ||
        !generate_columns(&run->master, quick, mix))
        return false;
    if (quick)
        return true;
    /* Where LMS leaves part of a set budget unspent, a lower rho can cost more than it saves. */
    if (mixture_objective(mix) > mixture_objective(lms)) {
        *mix = *lms;
        mix->strategy = STRATEGY_COLUMNS;
    }
    master_certify(&run->master, mix);
    return true;
}

static bool run_strategy(contest *run, int strategy) {
    design_task *task = &run->task;
    mixture *mix = &run->results[strategy];
    const mixture *fastest = &run->results[STRATEGY_FASTEST];
    switch (strategy) {
    case STRATEGY_VANILLA:
        return design_vanilla(task, mix);
    case STRATEGY_PERIODIC:
        return design_periodic(task, &run->results[STRATEGY_VANILLA], mix);
    case STRATEGY_MATCHA:
        return design_matcha(task, mix);
    case STRATEGY_FASTEST:
        return design_fastest(task, mix);
    case STRATEGY_GREEDY:
        return design_greedy(task, fastest, &run->master.pool, mix);
    case STRATEGY_SPARSIFY:
        return design_sparsify(task, fastest, &run->master.pool, mix);
    case STRATEGY_LMS:
        return design_lms(run, mix);
    default:
        return design_columns(run, mix);
    }
}

static bool run_strategies(contest *run) {
    const design_request *request = run->request;
    int last = (int)request->strategy;
    for (int strategy = 0; strategy <= last; strategy++) {
        if (strategy < last && !request->compare && !builds_on(request, last, strategy))
            continue;
        double start = clock_seconds();
        if (!run_strategy(run, strategy))
            return false;
        run->seconds[strategy] = clock_seconds() - start;
    }
    return true;
}

static passel_design_summary summarise(const contest *run, int strategy) {
    const mixture *mix = &run->results[strategy];
    passel_design_summary summary = mixture_summary(mix);
    if (!task_affords(&run->task, mix->cost))
        summary.budget = task_fraction(&run->task, mix->cost);
    summary.seconds = run->seconds[strategy];
    for (int earlier = 0; earlier < strategy; earlier++)
        if (builds_on(run->request, strategy, earlier))
            summary.seconds += run->seconds[earlier];
    return summary;
}

static passel_status deliver(const contest *run, passel_design **design, passel_error *error) {
    int last = (int)run->request->strategy;
    const mixture *mix = &run->results[last];
    if (!task_affords(&run->task, mix->cost))
        return FAIL(error, PASSEL_BAD_USAGE,
                    "budget %g is infeasible: the %s matrix needs %g; raise it, or use a "
                    "strategy that samples, such as columns",
                    run->task.budget, STRATEGY_NAMES[last], task_fraction(&run->task, mix->cost));
    if (!(mix->rho < 1))
        return FAIL(error, PASSEL_BAD_USAGE,
                    "budget %g is infeasible: no %s design within it converges (rho < 1); raise it",
                    run->task.budget > 0 ? run->task.budget : 1, STRATEGY_NAMES[last]);
    *design = mixing_design_create(mix);
    if (!*design)
        return FAIL_NO_MEMORY(error);
    (*design)->compared_count = 0;
    for (int strategy = run->request->compare ? 0 : last; strategy <= last; strategy++)
        (*design)->compared[(*design)->compared_count++] = summarise(run, strategy);
    return PASSEL_OK;
}

/* One node agrees with itself. */
static passel_status design_for_one(const design_request *request, passel_design **design,
                                    passel_error *error) {
    mixing_candidate idle = {1, cost_idle(request->model, 1)};
    mixture mix = {1, request->strategy, request->model, 1, 0, 0, idle.cost, 1, &idle};
    *design = mixing_design_create(&mix);
    return *design ? PASSEL_OK : FAIL_NO_MEMORY(error);
}

passel_status design_check_budget(double budget, passel_error *error) {
    if (budget == 0 || (budget >= LEAST_BUDGET && budget <= 1))
        return PASSEL_OK;
    return FAIL(error, PASSEL_BAD_USAGE,
                "the budget is a fraction of the cost of every link, from %g to 1, not %g",
                LEAST_BUDGET, budget);
}

passel_status design_for_graph(const passel_graph *graph, const design_request *request,
                               passel_design **design, passel_error *error) {
    if (design_check_budget(request->budget, error) != PASSEL_OK)
        return error->status;
    if (graph->nodes == 1)
        return design_for_one(request, design, error);
    bool quick = request->quick && !request->compare && request->strategy == STRATEGY_COLUMNS;
    bool solves_over_links = request->strategy > STRATEGY_PERIODIC && !quick;
    if (solves_over_links && graph->link_count > PASSEL_MAX_DESIGN_LINKS)
        return FAIL(error, PASSEL_BAD_USAGE, "the %s strategy takes at most %d links, not %d",
                    STRATEGY_NAMES[request->strategy], PASSEL_MAX_DESIGN_LINKS, graph->link_count);
    contest run = {.request = request};
    int threads = dense_begin();
    bool done = blas_reserve(1) &&
                task_open(&run.task, graph, request->model, request->budget, request->seed);
    interrupt watch = request->watch;
    run.task.watch = &watch;
    done = done && master_open(&run.master, &run.task) && run_strategies(&run);
    dense_end(threads);
    passel_status status = done         ? deliver(&run, design, error)
                           : watch.came ? FAIL_INTERRUPTED(error)
                                        : FAIL_NO_MEMORY(error);
    arena_release(&run.task.memory);
    return status;
}

passel_status mixing_design_quickly(int nodes, const double *link_costs, mixing_strategy strategy,
                                    double budget, passel_design **design, passel_error *error) {
    passel_graph *graph = NULL;
    passel_status status = graph_create_complete(nodes, link_costs, &graph, error);
    design_request request = {
        .strategy = strategy, .model = COST_HOP, .budget = budget, .quick = true};
    if (status == PASSEL_OK)
        status = design_for_graph(graph, &request, design, error);
    graph_free(graph);
    return status;
}
