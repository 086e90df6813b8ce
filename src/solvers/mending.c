#include "solvers/mending.h"

/* A row's dual stays in its box while its product changes by less than 1 over this. */
enum { STIFFEST = 30 };

static tally confine_duals(void *context, span part) {
    const step_model *model = context;
    const problem *task = model->task;
    const loss_shape *shape = &task->losses.shape;
    for (int64_t i = part.begin; i < part.end; i++) {
        double weight = row_weight(&task->losses, i), held = task->dual[i] + task->dual_shift[i];
        if (weight == 0)
            continue;
        double dual = row_plain_dual(&task->losses, i, held);
        double room = clamped(dual - shape->least_dual, 0, shape->most_dual - dual);
        task->dual[i] = task->sign[i] * weight * dual;
        model->row_curvature[i] = clamped(model->row_curvature[i], 0, STIFFEST * weight * room);
    }
    return (tally){0};
}

/* A small excess is left to scaling, at the costs in descent_gap. Features that are nearly right
 * then stay quite still, as those of huge values need them to. */
static double tolerated_excess(const step_model *model, double room, double penalty) {
    double share = 0.15 * room / model->objective;
    return model->task->loss == LOSS_HINGE ? share : fmin(0.15 * room / penalty, sqrt(share / 2));
}

static passel_status mend_once(descent *run, double room, double penalty, standing *now,
                               passel_error *error) {
    step_model *model = run->model;
    problem *task = model->task;
    int most_sweeps = 20 + run->sweeps;
    for_rows(task, confine_duals, model);
    step_model_update(model, false);
    if (metric_update(run->shape, false, error))
        return error->status;
    descent_mend(run, task->l1_ratio * (1 + tolerated_excess(model, room, penalty)));
    do
        now->members = descent_gap(run, false);
    while (now->members.gap + run->fall > room && now->members.misfit + run->fall < 0.8 * room &&
           run->sweeps < most_sweeps && descent_advance(run, false));
    step_model_multiply(model, run->step);
    now->rows = tangent_follow(task, model->row_curvature, 0);
    return PASSEL_OK;
}

passel_status mending_run(descent *run, double room, double penalty, standing *now,
                          passel_error *error) {
    if (mend_once(run, room, penalty, now, error))
        return error->status;
    /* Huge values magnify the first round's own rounding, which a second round takes out. */
    bool refine = run->model->compensated && now->members.gap < room;
    return refine ? mend_once(run, room, penalty, now, error) : PASSEL_OK;
}
