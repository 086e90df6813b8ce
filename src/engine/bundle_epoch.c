/* An epoch of a wave: each bundle's workers update on all the rows, then merge their replicas. */
#include "engine/bundle.h"

#include "solvers/bundle_step.h"
#include "solvers/row_step.h"

#include <string.h>

/* The first rows meet weights of 0, and full steps would give them duals far too large. */
enum { COLD_CAUTION = 4 };

static tally *tallies_of(const wave *all, int worker) {
    return all->tallies + (int64_t)worker * all->width;
}

/* The strands without an open class have no reach, and never call for an update. */
static bundle_step first_step(const wave *all, const bundle *own) {
    const problem *task = all->setting.task;
    bundle_step step = {.shape = task->losses.shape};
    for (int strand = 0; strand < all->width; strand++) {
        step.negligible_gap[strand] = INFINITY;
        if (strand >= own->count || !own->classes[strand].open)
            continue;
        const steering *helm = &own->classes[strand].helm;
        bool cold = helm->epochs == 0 && own->classes[strand].sum_factor == 0;
        double pull = task->c * helm->movers;
        step.reach[strand] = (float)(pull / helm->momentum.step.next_strength);
        step.intercept_reach[strand] = (float)(pull * helm->softness);
        step.step_caution[strand] = (float)((cold ? COLD_CAUTION : 1) / helm->momentum.relaxation);
        step.intercept[strand] = (float)steering_intercept(helm);
        step.negligible_gap[strand] = (float)helm->negligible_gap;
    }
    return step;
}

/* float32 sums are good for a hand of rows. */
static void count_steps(const bundle *own, const bundle_step *first, bundle_step *step,
                        tally *found) {
    bundle_step next = *first;
    for (int strand = 0; strand < own->count; strand++) {
        tally_add(&found[strand], &(tally){{[ASCENT_IMBALANCE] = step->imbalance[strand],
                                            [ASCENT_GAPS] = step->gaps[strand],
                                            [ASCENT_CURVATURE] = step->curvature[strand],
                                            [ASCENT_STIFFNESS] = step->stiffness[strand],
                                            [ASCENT_LOSS] = step->loss[strand],
                                            [ASCENT_VISITS] = step->visits[strand]}});
        next.intercept[strand] +=
            next.intercept_reach[strand] * (float)found[strand].sum[ASCENT_IMBALANCE];
    }
    *step = next;
}

static void ascend_block(const wave *all, const bundle *own, span block, bundle_step *step,
                         float *view) {
    const problem *task = all->setting.task;
    double norm_cap = ASCENT_NORM_CAP * all->setting.scale.squared_norm;
    for (int64_t i = block.begin; i < block.end; i++) {
        sparse_row row = row_at(task->rows, i);
        bundle_row duals = {own->dual + i * all->width, own->logit + i * all->width,
                            (float)row_weight(&task->losses, i), (float)task->squared_norm[i],
                            (float)clamped(task->squared_norm[i], 0, norm_cap)};
        if (duals.weight > 0)
            all->kernels->ascend(&row, &duals, step, view);
    }
}

static void ascend_rows(void *context, int worker) {
    const wave *all = context;
    const bundle *own = bundle_of(all, worker);
    const sparse_rows *rows = all->setting.task->rows;
    tally *found = memset(tallies_of(all, worker), 0, all->width * sizeof *found);
    bundle_step first = first_step(all, own), step = first;
    for (hand dealt = {0}; bundle_is_open(own) && deal_next(&all->deal, worker, &dealt);) {
        for (int k = 0; k < dealt.count; k++)
            __builtin_prefetch(rows->start + dealt.blocks[k].begin);
        for (int k = 0; k < dealt.count; k++) {
            if (k + 1 < dealt.count) {
                prefetch_rows(rows, dealt.blocks[k + 1]);
                __builtin_prefetch(own->dual + dealt.blocks[k + 1].begin * all->width);
                __builtin_prefetch(own->logit + dealt.blocks[k + 1].begin * all->width);
                __builtin_prefetch(all->setting.task->squared_norm + dealt.blocks[k + 1].begin);
            }
            ascend_block(all, own, dealt.blocks[k], &step,
                         all->view[all->seating.posts[worker].replica]);
        }
        count_steps(own, &first, &step, found);
    }
}

static void merge_views(void *context, int worker) {
    const wave *all = context;
    const bundle *own = bundle_of(all, worker);
    tally *found = memset(tallies_of(all, worker), 0, all->width * sizeof *found);
    if (!bundle_is_open(own))
        return;
    momentum_step steps[WIDEST_BUNDLE];
    for (int strand = 0; strand < all->width; strand++)
        steps[strand] = strand < own->count && own->classes[strand].open
                            ? own->classes[strand].helm.momentum.step
                            : (momentum_step){1, 1, 0};
    span views = group_of(all, worker)->replicas;
    span features = group_part(all, worker, all->setting.task->rows->column_count);
    for (int64_t j = features.begin; j < features.end; j += TILE / 8) {
        int64_t first = j * all->width, count = min_of(TILE / 8, features.end - j) * all->width;
        float *mean = all->view[views.begin] + first;
        for (int64_t k = views.begin + 1; k < views.end; k++)
            add_into(mean, all->view[k] + first, count);
        for (int64_t k = 0; span_size(views) > 1 && k < count; k++)
            mean[k] /= (float)span_size(views);
        sum_strand_squares(all->width, count, mean, found);
        if (own->weights == own->settled && !own->had_momentum) {
            memset(own->settled + first, 0, count * sizeof *mean);
            memset(own->centre + first, 0, count * sizeof *mean);
        }
        if (own->weights == own->settled)
            momentum_apply_strands(steps, all->width, count, mean, own->settled + first,
                                   own->centre + first, found);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            memcpy(all->view[k] + first, mean, count * sizeof *mean);
    }
}

/* Adds up the tallies of each class's workers. */
static void gather_tallies(const wave *all, tally *of_class) {
    memset(of_class, 0, all->count * sizeof *of_class);
    for (int worker = 0; worker < all->seating.worker_count; worker++) {
        const bundle *own = bundle_of(all, worker);
        for (int strand = 0; strand < own->count; strand++)
            tally_add(&of_class[own->classes + strand - all->classes],
                      tallies_of(all, worker) + strand);
    }
}

/* A lone class passes over most rows whose duals are pressed against their box. */
static double lone_cost(const problem *task, const tally *rows) {
    double free = rows->sum[ASCENT_VISITS] / (double)task->rows->count;
    return task->loss == LOSS_LOGISTIC ? 1 : fmin(1, 0.25 + 1.5 * free);
}

void wave_epoch(wave *all, epoch_outcome *outcomes) {
    problem *task = all->setting.task;
    tally *rows = all->class_tallies, *weights = rows + all->count;
    deal_round(&all->deal, all->epochs++, 0, 1);
    team_run(task->workers, ascend_rows, all);
    gather_tallies(all, rows);
    for (int k = 0; k < all->count; k++) {
        all->classes[k].helm.imbalance += rows[k].sum[ASCENT_IMBALANCE];
        all->classes[k].lone_cost = lone_cost(task, &rows[k]);
        steering_plan(&all->classes[k].helm, &rows[k]);
    }
    for (int k = 0; k < all->seating.agent_count; k++) {
        bundle *own = &all->bundles[k];
        bool moves = bundle_has_momentum(own);
        own->weights = moves ? own->settled : all->view[all->seating.agents[k].replicas.begin];
    }
    team_run(task->workers, merge_views, all);
    gather_tallies(all, weights);
    for (bundle *own = all->bundles; own < all->bundles + all->seating.agent_count; own++)
        own->had_momentum |= own->weights == own->settled;
    for (int k = 0; k < all->count; k++)
        outcomes[k] = steering_review(&all->classes[k].helm, &rows[k], &weights[k]);
    wave_count_pass(all, sizeof(float));
}
