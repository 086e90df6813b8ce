#include "engine/dual_trail.h"

/* Per doubling of C, a dual that falls as 1/C goes on by half its last change, and one that is
 * linear in log C by all of it. Most lie between. */
#define ONWARD_SHARE 0.7
/* No dual goes further than this towards an end of its box, where the logistic's is infinite. */
#define MOST_APPROACH 0.75
#define LARGEST_DUAL 1e30

typedef struct {
    const dual_trail *trail;
    const problem *task;
} trail_step;

static tally extend_rows(void *context, span part) {
    const trail_step *job = context;
    const row_losses *losses = &job->task->losses;
    const double onward = ONWARD_SHARE * job->trail->stride;
    for (int64_t i = part.begin; i < part.end; i++) {
        double latest = job->trail->latest[i];
        double change = clamped(onward * (latest - job->trail->before[i]),
                                MOST_APPROACH * (losses->shape.least_dual - latest),
                                MOST_APPROACH * (losses->shape.most_dual - latest));
        job->task->dual[i] = losses->sign[i] * row_weight(losses, i) * (latest + change);
    }
    return (tally){0};
}

bool dual_trail_follow(const dual_trail *trail, problem *task) {
    if (trail->known < 2 || trail->stride == 0)
        return false;
    for_rows(task, extend_rows, &(trail_step){trail, task});
    return true;
}

static tally record_rows(void *context, span part) {
    const trail_step *job = context;
    const row_losses *losses = &job->task->losses;
    const double least = fmax(losses->shape.least_dual, -LARGEST_DUAL);
    const double most = fmin(losses->shape.most_dual, LARGEST_DUAL);
    for (int64_t i = part.begin; i < part.end; i++) {
        double dual = row_plain_dual(losses, i, job->task->dual[i]);
        job->trail->latest[i] = isfinite(dual) ? (float)clamped(dual, least, most) : 0;
    }
    return (tally){0};
}

void dual_trail_record(dual_trail *trail, const problem *task) {
    *trail = (dual_trail){trail->before, trail->latest, (int)min_of(trail->known + 1, 2)};
    for_rows(task, record_rows, &(trail_step){trail, task});
}
