#include "design/single.h"

#include "design/sdp.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

enum { HIGHEST_PERCENT = 99, LOWEST_PERCENT = 10, SPARSIFIERS = 3000 };
/* A solve takes time cubic in links and in nodes, so from these sizes links go in batches. */
enum { BATCH_FROM_LINKS = 256, BATCH_FROM_NODES = 48 };

/* Solves (21) over `links`, and sets their weights. */
static bool solve_fastest(design_task *task, mixing_strategy strategy, mixing_link *links,
                          int count, double tolerance, mixture *mix) {
    sdp_problem problem = {.order = task->nodes,
                           .count = count,
                           .links = links,
                           .lift = 2,
                           .two_sided = true,
                           .tolerance = tolerance,
                           .watch = task->watch};
    sdp_answer answer = {.x = ARENA_ARRAY(&task->memory, double, count)};
    if (!answer.x || !sdp_solve(&problem, &answer))
        return false;
    /* An interior point leaves tiny weights where the optimum has none. */
    for (int e = 0; e < count; e++)
        links[e].weight = answer.x[e] > 30 * tolerance ? answer.x[e] : 0;
    mixing_candidate candidate;
    if (!task_candidate(task, links, count, false, &candidate) ||
        !task_mixture(task, strategy, &candidate, 1, mix))
        return false;
    if (strategy == STRATEGY_FASTEST)
        mix->rho_bound = pow(fmax(0, 1 - answer.bound), 2);
    return true;
}

bool design_fastest(design_task *task, mixture *mix) {
    mixing_candidate all = task->everything;
    return task_own_links(task, &all) &&
           solve_fastest(task, STRATEGY_FASTEST, all.links, all.link_count, 1e-9, mix);
}

static int heavier_first(const void *left, const void *right) {
    const mixing_link *a = left;
    const mixing_link *b = right;
    if (a->weight != b->weight)
        return a->weight > b->weight ? -1 : 1;
    return a->u != b->u ? a->u - b->u : a->v - b->v;
}

/* Links without weight are already gone: deleting them would not change the solution. */
static bool delete_lightest(design_task *task, mixture *mix) {
    mixing_candidate rest = mix->candidates[0];
    if (!task_own_links(task, &rest))
        return false;
    int count = rest.link_count;
    qsort(rest.links, count, sizeof *rest.links, heavier_first);
    double more =
        fmax(0, count - BATCH_FROM_LINKS) / 5 + pow((double)task->nodes / BATCH_FROM_NODES, 3);
    count -= 1 + (int)fmin(more, count / 5.0);
    return solve_fastest(task, STRATEGY_GREEDY, rest.links, count, 1e-6, mix);
}

bool design_greedy(design_task *task, const mixture *fastest, candidate_pool *pool, mixture *mix) {
    *mix = task_no_mixture(task, STRATEGY_GREEDY);
    mixture step = *fastest;
    step.rho_bound = NAN;
    for (int percent = HIGHEST_PERCENT;;) {
        task_keep_better(task, mix, &step);
        int within = (int)ceil(100 * task_fraction(task, step.cost) - 1e-9);
        if (percent >= LOWEST_PERCENT && within <= percent) {
            if (!pool_add(task, pool, &step.candidates[0]))
                return false;
            percent = within - 1;
        }
        if (step.candidates[0].link_count <= 1 || (percent < LOWEST_PERCENT && step.rho >= 1))
            return true;
        if (!delete_lightest(task, &step))
            return false;
    }
}

typedef struct {
    const mixing_candidate *source;
    double *chance, *cumulative;
    int *guide; /* guide[k] is the first link whose cumulative chance exceeds k / GUIDE_SIZE */
    mixing_link *drawn;
} link_sampler;

enum { GUIDE_SIZE = 8192 };

/* A link's chance is its weight times its effective resistance b' (L + J)^-1 b, normalised. */
static void set_chances(design_task *task, link_sampler *sampler) {
    int m = task->nodes;
    int count = sampler->source->link_count;
    double *inverse = task->scratch;
    dense_fill(m, inverse, 1e-14, 1.0 / m);
    laplacian_add(m, inverse, 1, sampler->source);
    /* Where rounding leaves no inverse, the weights alone decide. */
    if (!dense_factor(m, inverse) || LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', m, inverse, m) != 0)
        dense_fill(m, inverse, 1, 0);
    double total = 0;
    for (int e = 0; e < count; e++) {
        const mixing_link *link = &sampler->source->links[e];
        inverse[link->v * m + link->u] = inverse[link->u * m + link->v];
        sampler->chance[e] = link->weight * link_form(m, inverse, link->u, link->v);
        sampler->cumulative[e] = total += sampler->chance[e];
    }
    for (int e = 0, k = 0; e < count; e++) {
        sampler->chance[e] /= total;
        sampler->cumulative[e] /= total;
        for (; k < sampler->cumulative[e] * GUIDE_SIZE && k < GUIDE_SIZE; k++)
            sampler->guide[k] = e;
    }
}

static bool draw_sparsifier(design_task *task, link_sampler *sampler, mixing_candidate *candidate) {
    const mixing_candidate *source = sampler->source;
    double accuracy = 0.01 + 0.79 * random_unit(&task->random);
    int draws = (int)fmax(1, 0.09 * task->nodes * log2(task->nodes) / (accuracy * accuracy));
    for (int e = 0; e < source->link_count; e++)
        sampler->drawn[e] = (mixing_link){source->links[e].u, source->links[e].v};
    for (int i = 0; i < draws; i++) {
        double unit = random_unit(&task->random);
        int e = sampler->guide[(int)(unit * GUIDE_SIZE)];
        while (sampler->cumulative[e] <= unit)
            e++;
        sampler->drawn[e].weight += 1;
    }
    for (int e = 0; e < source->link_count; e++)
        sampler->drawn[e].weight *= source->links[e].weight / (draws * sampler->chance[e]);
    return task_candidate(task, sampler->drawn, source->link_count, false, candidate);
}

/* Whether the entry alone could beat `best`: one Cholesky test spares most eigenvalue problems. */
static bool could_improve(design_task *task, const pool_entry *entry, const mixture *best) {
    double cost = entry->candidate.cost;
    double root = task->budget > 0 ? sqrt(best->rho) : 1 - sqrt(cost / mixture_objective(best));
    if (!task_affords(task, cost) || root <= 0)
        return false;
    dense_fill(task->nodes, task->scratch, root * root - 1, 2.0 / task->nodes);
    sparse_add_half(&entry->contraction, task->scratch, 1);
    dense_symmetrise(task->nodes, task->scratch);
    return dense_factor(task->nodes, task->scratch);
}

bool design_sparsify(design_task *task, const mixture *fastest, candidate_pool *pool,
                     mixture *mix) {
    int count = fastest->candidates[0].link_count;
    link_sampler sampler = {.source = &fastest->candidates[0],
                            .chance = ARENA_ARRAY(&task->memory, double, count),
                            .cumulative = ARENA_ARRAY(&task->memory, double, count),
                            .guide = ARENA_ARRAY(&task->memory, int, GUIDE_SIZE),
                            .drawn = ARENA_ARRAY(&task->memory, mixing_link, count)};
    if (task->memory.failed)
        return false;
    set_chances(task, &sampler);
    *mix = task_no_mixture(task, STRATEGY_SPARSIFY);
    for (int i = 0; i < SPARSIFIERS; i++) {
        mixing_candidate candidate;
        mixture alone;
        if (!draw_sparsifier(task, &sampler, &candidate) || !pool_add(task, pool, &candidate))
            return false;
        if (!could_improve(task, &pool->entries[pool->count - 1], mix))
            continue;
        if (!task_mixture(task, STRATEGY_SPARSIFY, &candidate, 1, &alone))
            return false;
        task_keep_better(task, mix, &alone);
    }
    return true;
}
