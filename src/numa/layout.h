/* Facts about a layout that need no topology library. */
#ifndef PASSEL_NUMA_LAYOUT_H
#define PASSEL_NUMA_LAYOUT_H

#include "passel.h"

enum { LOCAL_LINK_COST = 10 };

static inline int layout_working_domains(const passel_layout *layout) {
    int count = 0;
    for (int k = 0; k < layout->domain_count; k++)
        count += layout->domains[k].worker_count > 0;
    return count;
}

/* Between two different domains that have workers, on average. */
static inline double layout_mean_link_cost(const passel_layout *layout) {
    double sum = 0, links = 0;
    for (int from = 0; from < layout->domain_count; from++) {
        for (int to = 0; to < layout->domain_count; to++) {
            bool used = from != to && layout->domains[from].worker_count > 0 &&
                        layout->domains[to].worker_count > 0;
            sum += used ? layout->link_costs[from * layout->domain_count + to] : 0;
            links += used;
        }
    }
    return links > 0 ? sum / links : LOCAL_LINK_COST;
}

#endif
