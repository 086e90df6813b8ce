#include "design/task.h"

#include "design/colouring.h"
#include "design/cost.h"
#include "design/dense.h"

#include <math.h>

bool task_open(design_task *task, const passel_graph *graph, cost_model model, double budget,
               uint64_t seed) {
    int m = graph->nodes;
    *task = (design_task){.graph = graph,
                          .nodes = m,
                          .model = model,
                          .budget = budget,
                          .random = random_open(seed, 0),
                          .idle_cost = cost_idle(model, m)};
    task->scratch = dense_take(&task->memory, m, MEASURE_MATRICES);
    task->colour_table = ARENA_ARRAY(&task->memory, int, (int64_t)m *m);
    mixing_link *links = ARENA_ARRAY(&task->memory, mixing_link, graph->link_count);
    if (task->memory.failed)
        return false;
    for (int e = 0; e < graph->link_count; e++)
        links[e] = (mixing_link){graph->links[e].u, graph->links[e].v, 1};
    return task_candidate(task, links, graph->link_count, false, &task->everything);
}

bool task_candidate(design_task *task, const mixing_link *links, int count, bool coloured,
                    mixing_candidate *candidate) {
    int active = 0;
    for (int e = 0; e < count; e++)
        active += links[e].weight > 0;
    mixing_link *kept = ARENA_ARRAY(&task->memory, mixing_link, active);
    if (!kept)
        return false;
    for (int e = 0, at = 0; e < count; e++)
        if (links[e].weight > 0)
            kept[at++] = links[e];
    if (task->model == COST_MATCHINGS &&
        (!coloured || count_matchings(kept, active) > largest_degree(kept, active)))
        colour_links(task->nodes, kept, active, task->colour_table);
    *candidate =
        (mixing_candidate){1, cost_of_links(task->model, task->graph, kept, active), active, kept};
    return true;
}

bool task_own_links(design_task *task, mixing_candidate *candidate) {
    mixing_link *links = ARENA_ARRAY(&task->memory, mixing_link, candidate->link_count);
    if (!links)
        return false;
    for (int e = 0; e < candidate->link_count; e++)
        links[e] = candidate->links[e];
    candidate->links = links;
    return true;
}

mixture task_no_mixture(const design_task *task, mixing_strategy strategy) {
    return (mixture){.nodes = task->nodes,
                     .strategy = strategy,
                     .model = task->model,
                     .budget = task->budget,
                     .rho = 1,
                     .rho_bound = NAN,
                     .cost = task->idle_cost};
}

bool task_mixture(design_task *task, mixing_strategy strategy, const mixing_candidate *candidates,
                  int count, mixture *mix) {
    *mix = task_no_mixture(task, strategy);
    mix->candidates = ARENA_ARRAY(&task->memory, mixing_candidate, count);
    if (!mix->candidates)
        return false;
    for (int j = 0; j < count; j++)
        if (candidates[j].probability > 0)
            mix->candidates[mix->candidate_count++] = candidates[j];
    mixture_measure(mix, task->scratch);
    if (task->budget == 0)
        mix->budget = fmin(1, task_fraction(task, mix->cost));
    return true;
}

void task_keep_better(const design_task *task, mixture *best, const mixture *other) {
    bool better = task->budget > 0 ? other->rho < best->rho
                                   : mixture_objective(other) < mixture_objective(best);
    if (better && task_affords(task, other->cost)) {
        mixing_strategy strategy = best->strategy;
        *best = *other;
        best->strategy = strategy;
    }
}
