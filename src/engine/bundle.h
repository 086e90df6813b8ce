/* Classes that share each pass over the rows, under the dual rule.
 *
 * A *bundle* holds a few classes in the strands of its views, so that a nonzero serves them all
 * with one or two cache lines. A *wave* is the bundles that run at once. Each has a group of the
 * workers and sees all the rows, so bundles exchange nothing; a group of several workers has
 * replicas. */
#ifndef PASSEL_ENGINE_BUNDLE_H
#define PASSEL_ENGINE_BUNDLE_H

#include "engine/bundle_shape.h"
#include "engine/exchange.h"
#include "engine/steering.h"

/* Rows or features whose strands stay in the first-level cache while each class takes its turn. */
enum { STRIP = 128 };

typedef struct {
    problem_class posed;
    steering helm;
    int bundle;
    bool open;         /* its weights and duals are still the bundle's to write */
    double sum_factor; /* of a warm start: see warm_duals_scale. 0 for a cold one */
    double lone_cost;  /* of its last epoch had it been alone, as a share of one with no rests */
} strand_class;

typedef struct {
    strand_class *classes;
    int count;               /* the strands beyond are idle */
    float *dual, *logit;     /* by row and strand: see bundle_row */
    float *settled, *centre; /* by feature and strand: see momentum_apply */
    const float *weights;    /* `settled`, or without momentum the first view */
    bool had_momentum; /* until then `settled` and `centre` are undefined, and take no memory */
} bundle;

typedef struct {
    rule_setting setting;
    plan seating; /* an agent for each bundle */
    dealer deal;
    const bundle_kernels *kernels;
    int width;

    strand_class *classes;
    int count;
    bundle *bundles;
    float **view;         /* by replica, then feature and strand */
    double **sum;         /* likewise, with the intercept */
    tally *tallies;       /* by worker and strand */
    tally *class_tallies; /* two for each class */
    int64_t epochs;
    arena memory;
} wave;

/* Makes room for the shape's classes, with their arrays but for `weights`. The wave must not move.
 * Check `memory.failed` afterwards, and release it at the end. */
void wave_start(wave *all, const rule_setting *setting, bundle_shape shape);
/* Deals the first `count` classes to the bundles, with views of zeros. */
void wave_fill(wave *all, int count);
/* Rounds the classes' weights to float32, and makes them the bundles' own. */
void wave_take_weights(wave *all);
/* Starts from the classes' duals. If `warm`, the last sweep has summed those. */
void wave_take_duals(wave *all, bool warm);
/* Puts the weights and the duals in the open classes. */
void wave_offer(wave *all);

/* Lists the bundles, and the steering of every class. Reading follows wave_fill. */
void wave_keep(wave *all, ledger *notes);

/* One epoch of every class. */
void wave_epoch(wave *all, epoch_outcome *outcomes);

/* Sets the open classes' products from the bundles' weights, and sums the rows by their duals. */
void wave_sweep(wave *all);
/* Puts one class's sum in the sweeper. */
void wave_hand_sum(const wave *all, const strand_class *wanted);
/* Counts the visits and the traffic of a pass whose replicas hold numbers of this size. */
void wave_count_pass(const wave *all, size_t cell_size);

static inline bundle *bundle_of(const wave *all, int worker) {
    return &all->bundles[all->seating.posts[worker].agent];
}

static inline const agent *group_of(const wave *all, int worker) {
    return &all->seating.agents[all->seating.posts[worker].agent];
}

/* A worker's part of `count` rows or features, which its group shares. */
static inline span group_part(const wave *all, int worker, int64_t count) {
    return part_for((span){0, count}, worker, group_of(all, worker)->workers);
}

/* In whole strips. */
static inline int64_t wave_sum_cells(const wave *all) {
    return (all->setting.task->rows->column_count / STRIP + 1) * STRIP * all->width;
}

/* After a sweep. A class's sums lie together up to the end of the strip. */
static inline const double *wave_sum_at(const wave *all, const strand_class *own, int64_t feature) {
    const double *sum = all->sum[all->seating.agents[own->bundle].replicas.begin];
    int64_t strand = own - all->bundles[own->bundle].classes;
    return sum + (feature / STRIP * all->width + strand) * STRIP + feature % STRIP;
}

static inline bool bundle_is_open(const bundle *own) {
    bool open = false;
    for (int strand = 0; strand < own->count; strand++)
        open |= own->classes[strand].open;
    return open;
}

static inline bool bundle_has_momentum(const bundle *own) {
    bool moves = false;
    for (int strand = 0; strand < own->count; strand++)
        moves |=
            own->classes[strand].open && momentum_is_on(own->classes[strand].helm.momentum.step);
    return moves;
}

#endif
