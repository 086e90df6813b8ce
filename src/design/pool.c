#include "design/pool.h"

static bool grow(design_task *task, candidate_pool *pool) {
    int capacity = 2 * pool->capacity + 512;
    pool_entry *entries = ARENA_ARRAY(&task->memory, pool_entry, capacity);
    if (!entries)
        return false;
    for (int j = 0; j < pool->count; j++)
        entries[j] = pool->entries[j];
    *pool = (candidate_pool){pool->count, capacity, entries};
    return true;
}

/* Lies in the task's scratch. */
static const double *contraction_of(design_task *task, const mixing_candidate *candidate) {
    int m = task->nodes;
    dense_fill(m, task->scratch, 0, 0);
    laplacian_add(m, task->scratch, 2, candidate);
    laplacian_add_square(m, task->scratch, -1, candidate, dense_at(m, task->scratch, 1));
    return task->scratch;
}

double pool_profit_of(design_task *task, const mixing_candidate *candidate, const double *dual,
                      double price) {
    return dense_dot(task->nodes, contraction_of(task, candidate), dual) -
           price * (candidate->cost - task->idle_cost);
}

bool pool_add(design_task *task, candidate_pool *pool, const mixing_candidate *candidate) {
    if (pool->count == pool->capacity && !grow(task, pool))
        return false;
    pool_entry *entry = &pool->entries[pool->count++];
    *entry = (pool_entry){.candidate = *candidate};
    return sparse_from_dense(&task->memory, task->nodes, contraction_of(task, candidate),
                             &entry->contraction);
}
