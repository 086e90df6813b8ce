#include "solvers/sgd.h"

/* The row's plain dual. A loss without a bound on its slope takes the one at the step's end, which
 * cannot overshoot. */
static inline double dual_for(const row_losses *losses, double margin, double stiffness) {
    /* fmin also turns the NaN of an overflowed view into a dual that is in the box. */
    return losses->shape.kind == LOSS_LOGISTIC
               ? fmin(1, logistic_at(margin).dual)
               : quadratic_dual_step(&losses->shape, 0, margin,
                                     quadratic_response(&losses->shape, stiffness));
}

void sgd_descend(const sgd_epoch *epoch, dot_float_kernel *dot, add_float_kernel *add, float *view,
                 const span *blocks, int count, tally *found) {
    const problem *task = epoch->task;
    const sparse_row intercept = {epoch->intercept_column, NULL, 1};
    const float *point = epoch->frozen ? epoch->frozen : view;
    int64_t visits = 0;
    for (int k = 0; k < count; k++)
        __builtin_prefetch(task->rows->column + task->rows->start[blocks[k].begin]);
    for (const span *block = blocks; block < blocks + count; block++)
        for (int64_t i = block->begin; i < block->end; i++) {
            double weight = row_weight(&task->losses, i), sign = task->sign[i];
            if (weight == 0)
                continue;
            sparse_row row = row_at(task->rows, i);
            double margin =
                row_margin(&task->losses, i,
                           dot(&row, point) + (task->intercept ? dot(&intercept, point) : 0));
            double norm = task->squared_norm[i] + epoch->intercept_scale;
            double dual = weight * dual_for(&task->losses, margin, weight * epoch->reach * norm);
            double move = epoch->reach * dual;
            move = sign * (move * norm > epoch->longest_move ? epoch->longest_move / norm : move);
            add(&row, (float)move, view);
            if (task->intercept)
                add(&intercept, (float)(move * epoch->intercept_scale), view);
            double recent = epoch->recent_dual[i];
            recent += epoch->forgetting * (dual - recent);
            epoch->recent_dual[i] = (float)recent;
            task->dual[i] =
                (1 - epoch->forgetting) * task->dual[i] + epoch->forgetting * sign * recent;
            visits += row.length;
        }
    found->sum[SGD_VISITS] += (double)visits;
}
