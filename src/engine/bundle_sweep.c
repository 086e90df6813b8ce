/* The float64 sweep of a wave. The weights are float32 numbers, so the products are as exact as
 * those of sweep_run. */
#include "engine/bundle.h"

#include "solvers/bundle_step.h"
#include "solvers/remainder_loops.h"

#include <string.h>

enum { LOOK_AHEAD = 16 }; /* nonzeros */

void wave_count_pass(const wave *all, size_t cell_size) {
    problem *task = all->setting.task;
    const sparse_rows *rows = task->rows;
    int domains = task->domain_count;
    for (int k = 0; k < all->seating.agent_count; k++) {
        if (!bundle_is_open(&all->bundles[k]))
            continue;
        task->visits += (double)rows_nonzeros(rows);
        task->traffic.borrowed_bytes +=
            rows_nonzeros(rows) * (rows->value ? 8 : 4) * (domains - 1) / domains;
        int64_t views = span_size(all->seating.agents[k].replicas);
        /* Otherwise each group lies within a domain. */
        if (views > 1 && all->seating.agent_count % domains != 0)
            problem_count_reduction(task, 2 * views,
                                    rows->column_count * all->width * (int64_t)cell_size);
    }
}

static void sweep_row(const wave *all, const bundle *own, int64_t i, double *sum) {
    const sparse_rows *rows = all->setting.task->rows;
    double product[WIDEST_BUNDLE], scale[WIDEST_BUNDLE] = {0};
    for (int strand = 0; strand < own->count; strand++) {
        const problem_class *posed = &own->classes[strand].posed;
        scale[strand] = posed->dual[i] + posed->dual_shift[i];
        sum[rows->column_count * all->width + strand] += scale[strand];
    }
    sparse_row row = row_at(rows, i);
    int reach = (int)min_of(LOOK_AHEAD, rows_nonzeros(rows) - rows->start[i + 1]);
    all->kernels->sweep(&row, reach, own->weights, product, scale, sum);
    remainder_row rest = remainders_at(rows, i);
    for (int64_t k = 0; k < rest.length; k++) {
        int64_t cell = (int64_t)rest.column[k] * all->width;
        for (int strand = 0; strand < own->count; strand++) {
            product[strand] += rest.value[k] * own->weights[cell + strand];
            sum[cell + strand] += rest.value[k] * scale[strand];
        }
    }
    for (int strand = 0; strand < own->count; strand++) {
        const problem_class *posed = &own->classes[strand].posed;
        posed->product[i] = product[strand] + posed->weights[rows->column_count];
    }
}

static void sweep_rows(void *context, int worker) {
    const wave *all = context;
    const problem *task = all->setting.task;
    const post *place = &all->seating.posts[worker];
    const bundle *own = bundle_of(all, worker);
    if (worker != place->sharers.begin || !bundle_is_open(own))
        return;
    double *sum = all->sum[place->replica];
    memset(sum, 0, wave_sum_cells(all) * sizeof *sum);
    span views = group_of(all, worker)->replicas;
    span shards = part_for((span){0, all->seating.worker_count}, place->replica, views);
    for (int64_t i = task->first_row[shards.begin]; i < task->first_row[shards.end]; i++)
        if (row_weight(&task->losses, i) > 0)
            sweep_row(all, own, i, sum);
}

/* Adds up the replicas' sums, and sorts each strip by class. */
static void gather_sums(void *context, int worker) {
    const wave *all = context;
    const bundle *own = bundle_of(all, worker);
    span views = group_of(all, worker)->replicas;
    int64_t cells = (int64_t)STRIP * all->width;
    span strips = group_part(all, worker, bundle_is_open(own) ? wave_sum_cells(all) / cells : 0);
    for (int64_t first = strips.begin * cells; first < strips.end * cells; first += cells) {
        double mixed[STRIP * WIDEST_BUNDLE], *sorted = all->sum[views.begin] + first;
        memcpy(mixed, sorted, cells * sizeof *mixed);
        for (int64_t k = views.begin + 1; k < views.end; k++)
            for (int64_t cell = 0; cell < cells; cell++)
                mixed[cell] += all->sum[k][first + cell];
        for (int strand = 0; strand < own->count; strand++)
            for (int j = 0; j < STRIP; j++)
                sorted[strand * STRIP + j] = mixed[j * all->width + strand];
    }
}

void wave_sweep(wave *all) {
    team_run(all->setting.task->workers, sweep_rows, all);
    team_run(all->setting.task->workers, gather_sums, all);
    wave_count_pass(all, sizeof(double));
}

typedef struct {
    const wave *all;
    const strand_class *wanted;
} handover;

static tally copy_sum(void *context, span part) {
    const handover *job = context;
    for (int64_t j = part.begin, count; j < part.end; j += count) {
        count = min_of(STRIP - j % STRIP, part.end - j);
        memcpy(job->all->setting.sweep->total + j, wave_sum_at(job->all, job->wanted, j),
               count * sizeof(double));
    }
    return (tally){0};
}

void wave_hand_sum(const wave *all, const strand_class *wanted) {
    all->setting.sweep->used = true;
    for_weights(all->setting.task, copy_sum, &(handover){all, wanted});
}
