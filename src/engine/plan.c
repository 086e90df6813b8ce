#include "engine/plan.h"

static void gather_domains(plan *made, const passel_layout *layout) {
    int domains = 0, seen = 0;
    for (int k = 0; k < layout->domain_count; k++)
        domains += layout->domains[k].worker_count > 0;
    for (int k = 0; seen < domains; k++) {
        const passel_domain *domain = &layout->domains[k];
        if (domain->worker_count == 0)
            continue;
        span *workers = &made->agents[seen++ * made->agent_count / domains].workers;
        if (workers->end == 0)
            workers->begin = domain->first_worker;
        workers->end = domain->first_worker + domain->worker_count;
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

plan plan_make(const passel_layout *layout, int replicas, int agents, arena *memory) {
    plan made = {
        .worker_count = layout->worker_count, .replica_count = replicas, .agent_count = agents};
    made.agents = ARENA_ARRAY(memory, agent, made.agent_count);
    made.posts = ARENA_ARRAY(memory, post, made.worker_count);
    if (memory->failed)
        return made;
    gather_domains(&made, layout);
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
