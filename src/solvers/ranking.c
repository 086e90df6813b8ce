#include "solvers/ranking.h"

enum { STRETCH = 1024 };

typedef struct {
    int64_t first_slot, ties; /* where a worker's picks go, and how many it may take at the cut */
} quota;

typedef struct {
    const problem *task;
    ranking request;
    arena_slab at_level; /* by worker */
    quota *quotas;
    int cut;
    uint32_t *picked; /* NULL while counting */
} survey;

static void scan_features(void *context, int worker) {
    const survey *job = context;
    span own =
        span_part((span){0, job->request.candidates}, worker, job->task->workers->worker_count);
    uint32_t *at_level = arena_part(job->at_level, worker);
    quota left = job->quotas[worker];
    for (int64_t first = own.begin; first < own.end; first += STRETCH) {
        int levels[STRETCH];
        int64_t count = min_of(STRETCH, own.end - first);
        job->request.levels_of(job->request.context, (span){first, first + count}, levels);
        for (int64_t k = 0; k < count; k++) {
            if (!job->picked)
                at_level[levels[k]]++;
            else if (levels[k] > job->cut || (levels[k] == job->cut && left.ties-- > 0))
                job->picked[left.first_slot++] = (uint32_t)(first + k);
        }
    }
}

/* Lowers the cut until the room is used up. Returns the number picked. */
static int64_t set_quotas(survey *job) {
    int workers = job->task->workers->worker_count;
    int64_t room = job->request.most;
    job->cut = job->request.level_count;
    while (room > 0 && job->cut > job->request.least_level) {
        job->cut--;
        for (int worker = 0; worker < workers; worker++) {
            const uint32_t *at_level = arena_part(job->at_level, worker);
            job->quotas[worker].ties = min_of(room, at_level[job->cut]);
            job->quotas[worker + 1].first_slot += job->quotas[worker].ties;
            room -= job->quotas[worker].ties;
        }
    }
    for (int worker = 0; worker < workers; worker++)
        job->quotas[worker + 1].first_slot += job->quotas[worker].first_slot;
    return job->request.most - room;
}

picking ranking_pick(const problem *task, ranking request, uint32_t *picked) {
    int workers = task->workers->worker_count;
    arena scratch = {0};
    survey job = {task, request,
                  arena_take_slab(&scratch, workers, request.level_count, sizeof(uint32_t)),
                  ARENA_ARRAY(&scratch, quota, workers + 1)};
    picking found = {.count = -1};
    if (!scratch.failed) {
        team_run(task->workers, scan_features, &job);
        found.count = set_quotas(&job);
        found.level = job.cut;
        job.picked = picked;
        team_run(task->workers, scan_features, &job);
    }
    arena_release(&scratch);
    return found;
}
