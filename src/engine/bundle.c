/* A wave's memory, and the moves between its strands and its classes' own arrays. */
#include "engine/bundle.h"

#include "solvers/row_step.h"

#include <string.h>

static void make_classes(wave *all, int most) {
    int64_t rows = all->setting.task->rows->count;
    all->classes = ARENA_ARRAY(&all->memory, strand_class, most);
    arena_slab signs = arena_take_slab(&all->memory, most, rows, sizeof(int8_t));
    arena_slab numbers = arena_take_slab(&all->memory, 3L * most, rows, sizeof(double));
    for (int64_t k = 0; k < most && !all->memory.failed; k++)
        all->classes[k].posed = (problem_class){.sign = arena_part(signs, k),
                                                .product = arena_part(numbers, 3 * k),
                                                .dual = arena_part(numbers, 3 * k + 1),
                                                .dual_shift = arena_part(numbers, 3 * k + 2)};
}

static void make_strands(wave *all, bundle_shape shape) {
    arena *memory = &all->memory;
    const sparse_rows *rows = all->setting.task->rows;
    int64_t cells = rows->column_count * all->width;
    all->bundles = ARENA_ARRAY(memory, bundle, shape.bundles);
    all->view = ARENA_ARRAY(memory, float *, shape.replicas);
    all->sum = ARENA_ARRAY(memory, double *, shape.replicas);
    for (int k = 0; k < shape.bundles && !memory->failed; k++)
        all->bundles[k] = (bundle){.dual = ARENA_ARRAY(memory, float, rows->count * all->width),
                                   .logit = ARENA_ARRAY(memory, float, rows->count * all->width),
                                   .settled = ARENA_ARRAY(memory, float, cells),
                                   .centre = ARENA_ARRAY(memory, float, cells)};
    for (int k = 0; k < shape.replicas && !memory->failed; k++) {
        all->view[k] = ARENA_ARRAY(memory, float, cells);
        all->sum[k] = ARENA_ARRAY(memory, double, wave_sum_cells(all));
    }
}

void wave_start(wave *all, const rule_setting *setting, bundle_shape shape) {
    const problem *task = setting->task;
    *all = (wave){.setting = *setting, .kernels = shape.kernels, .width = shape.kernels->width};
    all->seating =
        plan_make(task->workers->layout, shape.replicas, shape.bundles, false, &all->memory);
    all->seating.rank_count = 1;
    all->seating.repeatable = setting->seating->repeatable;
    all->setting.seating = &all->seating;
    all->tallies =
        ARENA_ARRAY(&all->memory, tally, (int64_t)all->seating.worker_count * all->width);
    all->class_tallies = ARENA_ARRAY(&all->memory, tally, 2L * shape.classes);
    make_classes(all, shape.classes);
    make_strands(all, shape);
    if (all->memory.failed)
        return;
    deal_start(&all->deal, task, &all->seating, false, &all->memory);
    deal_whole(&all->deal);
}

/* Even fresh pages are written first: one that is first read is later copied, and in small pieces.
 */
static void clear_views(void *context, int worker) {
    const wave *all = context;
    span views = group_of(all, worker)->replicas;
    span part = group_part(all, worker, all->setting.task->rows->column_count * all->width);
    for (int64_t k = views.begin; k < views.end; k++)
        memset(all->view[k] + part.begin, 0, span_size(part) * sizeof(float));
}

void wave_fill(wave *all, int count) {
    team_run(all->setting.task->workers, clear_views, all);
    all->count = count;
    all->epochs = 0;
    for (int k = 0; k < all->seating.agent_count; k++) {
        bundle *own = &all->bundles[k];
        span dealt = span_part((span){0, count}, k, all->seating.agent_count);
        own->classes = all->classes + dealt.begin;
        own->count = (int)span_size(dealt);
        own->weights = all->view[all->seating.agents[k].replicas.begin];
        own->had_momentum = false;
        for (int strand = 0; strand < own->count; strand++)
            own->classes[strand].bundle = k;
    }
}

/* Moves one class's part of some rows or features. */
typedef void strand_move(const wave *all, int worker, int strand, span strip);

typedef struct {
    const wave *all;
    strand_move *move;
    int64_t count;
} transposition;

static void move_strips(void *context, int worker) {
    const transposition *job = context;
    const bundle *own = bundle_of(job->all, worker);
    span part = group_part(job->all, worker, job->count);
    for (int64_t first = part.begin; first < part.end; first += STRIP)
        for (int strand = 0; strand < own->count; strand++)
            if (own->classes[strand].open)
                job->move(job->all, worker, strand, (span){first, min_of(first + STRIP, part.end)});
}

static void transpose(const wave *all, strand_move *move, int64_t count) {
    team_run(all->setting.task->workers, move_strips, &(transposition){all, move, count});
}

static void take_weights(const wave *all, int worker, int strand, span strip) {
    double *weights = bundle_of(all, worker)->classes[strand].posed.weights;
    float *view = all->view[group_of(all, worker)->replicas.begin] + strand;
    for (int64_t j = strip.begin; j < strip.end; j++)
        weights[j] = view[j * all->width] = (float)weights[j];
}

void wave_take_weights(wave *all) {
    transpose(all, take_weights, all->setting.task->rows->column_count);
}

static void take_duals(const wave *all, int worker, int strand, span strip) {
    const bundle *own = bundle_of(all, worker);
    const problem_class *posed = &own->classes[strand].posed;
    row_losses losses = all->setting.task->losses;
    losses.sign = posed->sign;
    for (int64_t i = strip.begin; i < strip.end; i++) {
        double dual = row_plain_dual(&losses, i, posed->dual[i]);
        own->dual[i * all->width + strand] = copysignf((float)dual, posed->sign[i]);
        own->logit[i * all->width + strand] = first_logit(losses.shape.kind, dual);
    }
}

/* The momentum is centred on the weights, and the views follow from that and the duals' sum. */
static void rebuild_views(const wave *all, int worker, int strand, span strip) {
    const bundle *own = bundle_of(all, worker);
    const strand_class *given = &own->classes[strand];
    span views = group_of(all, worker)->replicas;
    double strength = given->helm.momentum.step.next_strength;
    double scale = all->setting.task->c * given->sum_factor;
    for (int64_t j = strip.begin; j < strip.end; j++) {
        int64_t cell = j * all->width + strand;
        float centre = (float)given->posed.weights[j];
        if (own->had_momentum)
            own->settled[cell] = own->centre[cell] = centre;
        float weight = momentum_weight(strength, scale * *wave_sum_at(all, given, j), centre);
        for (int64_t k = views.begin; k < views.end; k++)
            all->view[k][cell] = weight;
    }
}

void wave_take_duals(wave *all, bool warm) {
    const sparse_rows *rows = all->setting.task->rows;
    transpose(all, take_duals, rows->count);
    if (!warm)
        return;
    for (int k = 0; k < all->seating.agent_count; k++)
        all->bundles[k].had_momentum = bundle_has_momentum(&all->bundles[k]);
    transpose(all, rebuild_views, rows->column_count);
}

static void offer_weights(const wave *all, int worker, int strand, span strip) {
    const bundle *own = bundle_of(all, worker);
    double *weights = own->classes[strand].posed.weights;
    for (int64_t j = strip.begin; j < strip.end; j++)
        weights[j] = own->weights[j * all->width + strand];
}

static void offer_duals(const wave *all, int worker, int strand, span strip) {
    const bundle *own = bundle_of(all, worker);
    const problem_class *posed = &own->classes[strand].posed;
    for (int64_t i = strip.begin; i < strip.end; i++) {
        posed->dual[i] =
            row_weight(&all->setting.task->losses, i) * own->dual[i * all->width + strand];
        posed->dual_shift[i] = 0;
    }
}

void wave_offer(wave *all) {
    const sparse_rows *rows = all->setting.task->rows;
    transpose(all, offer_weights, rows->column_count);
    transpose(all, offer_duals, rows->count);
    for (strand_class *each = all->classes; each < all->classes + all->count; each++)
        if (each->open)
            each->posed.weights[rows->column_count] = each->helm.merged_intercept;
}

static void keep_bundle(wave *all, int index, ledger *notes) {
    const sparse_rows *rows = all->setting.task->rows;
    bundle *own = &all->bundles[index];
    span views = all->seating.agents[index].replicas;
    int64_t cells = rows->column_count * all->width;
    float *view = all->view[views.begin];
    bool moves = own->weights == own->settled;
    LEDGER_ITEM(notes, moves);
    LEDGER_ITEM(notes, own->had_momentum);
    own->weights = moves ? own->settled : view;
    LEDGER_ARRAY(notes, own->dual, rows->count * all->width);
    LEDGER_ARRAY(notes, own->logit, rows->count * all->width);
    LEDGER_ARRAY(notes, view, cells);
    LEDGER_ARRAY(notes, own->settled, own->had_momentum ? cells : 0);
    LEDGER_ARRAY(notes, own->centre, own->had_momentum ? cells : 0);
    for (int64_t k = views.begin + 1; notes->reading && k < views.end; k++)
        memcpy(all->view[k], view, cells * sizeof *view);
}

void wave_keep(wave *all, ledger *notes) {
    LEDGER_ITEM(notes, all->epochs);
    for (strand_class *each = all->classes; each < all->classes + all->count; each++) {
        LEDGER_ITEM(notes, each->open);
        LEDGER_ITEM(notes, each->sum_factor);
        LEDGER_ITEM(notes, each->lone_cost);
        each->helm.setting = &all->setting;
        steering_keep(&each->helm, notes);
    }
    for (int k = 0; k < all->seating.agent_count; k++)
        if (bundle_is_open(&all->bundles[k]))
            keep_bundle(all, k, notes);
}
