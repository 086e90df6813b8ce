#include "engine/plan.h"

#include "numa/layout.h"

const char *const SCHEDULE_NAMES[SCHEDULE_COUNT] = {[SCHEDULE_SERIAL] = "serial",
                                                    [SCHEDULE_LOCK_FREE] = "lock-free",
                                                    [SCHEDULE_HOT_COLD] = "hot-cold",
                                                    [SCHEDULE_CYCLADES] = "cyclades",
                                                    [SCHEDULE_CYCLADES_HOT] = "cyclades-hot",
                                                    [SCHEDULE_ROUND_ROBIN] = "round-robin",
                                                    [SCHEDULE_MINI_BATCH] = "mini-batch"};

/* Also notes the first domain of each agent. */
static void gather_domains(plan *made, const passel_layout *layout, int *home) {
    int domains = layout_working_domains(layout);
    for (int k = 0, seen = 0; seen < domains; k++) {
        const passel_domain *domain = &layout->domains[k];
        if (domain->worker_count == 0)
            continue;
        int own = seen++ * made->agent_count / domains;
        span *workers = &made->agents[own].workers;
        if (workers->end == 0) {
            workers->begin = domain->first_worker;
            home[own] = k;
        }
        workers->end = domain->first_worker + domain->worker_count;
    }
}

static void form_agents(plan *made, const passel_layout *layout, bool by_domain, int *home) {
    int agents = made->agent_count;
    if (by_domain)
        gather_domains(made, layout, home);
    for (int from = 0; from < agents; from++) {
        if (!by_domain)
            made->agents[from].workers = span_part((span){0, made->worker_count}, from, agents);
        for (int to = 0; to < agents; to++)
            made->link_costs[from * agents + to] =
                by_domain ? layout->link_costs[home[from] * layout->domain_count + home[to]]
                          : LOCAL_LINK_COST;
    }
}

/* Each agent gets one, and each further replica goes where most workers share one. */
static void share_out_replicas(plan *made) {
    for (int k = 0; k < made->agent_count; k++)
        made->agents[k].replicas = (span){0, 1};
    for (int given = made->agent_count; given < made->replica_count; given++) {
        agent *neediest = made->agents;
        for (agent *other = neediest + 1; other < made->agents + made->agent_count; other++)
            if (span_size(other->workers) * neediest->replicas.end >
                span_size(neediest->workers) * other->replicas.end)
                neediest = other;
        neediest->replicas.end++;
    }
    for (int k = 1; k < made->agent_count; k++) {
        int64_t first = made->agents[k - 1].replicas.end;
        made->agents[k].replicas = (span){first, first + made->agents[k].replicas.end};
    }
}

plan plan_make(const passel_layout *layout, int replicas, int agents, bool by_domain,
               arena *memory) {
    plan made = {.worker_count = layout->worker_count,
                 .replica_count = replicas,
                 .agent_count = agents,
                 .rank_count = 1};
    made.agents = ARENA_ARRAY(memory, agent, made.agent_count);
    made.posts = ARENA_ARRAY(memory, post, made.worker_count);
    made.link_costs = ARENA_ARRAY(memory, double, (int64_t)agents *agents);
    int *home = ARENA_ARRAY(memory, int, agents);
    if (memory->failed)
        return made;
    form_agents(&made, layout, by_domain, home);
    share_out_replicas(&made);
    for (int k = 0; k < made.agent_count; k++) {
        span own = made.agents[k].replicas;
        for (int64_t replica = own.begin; replica < own.end; replica++) {
            span sharers = span_part(made.agents[k].workers, replica - own.begin, span_size(own));
            for (int64_t worker = sharers.begin; worker < sharers.end; worker++)
                made.posts[worker] = (post){k, (int)replica, sharers};
        }
    }
    return made;
}
