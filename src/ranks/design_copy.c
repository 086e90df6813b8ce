#include "ranks/design_copy.h"

#include "design/mixing.h"

static int64_t candidate_bytes(const mixture *mix) {
    return mix->candidate_count * (int64_t)sizeof(mixing_candidate);
}

static int64_t link_bytes(const mixing_candidate *candidate) {
    return candidate->link_count * (int64_t)sizeof(mixing_link);
}

void design_send(rank_set *ranks, const passel_design *design) {
    mixture mix = design->mix;
    ranks_broadcast(ranks, &mix, sizeof mix, 0);
    ranks_broadcast(ranks, mix.candidates, candidate_bytes(&mix), 0);
    for (int k = 0; k < mix.candidate_count; k++)
        ranks_broadcast(ranks, mix.candidates[k].links, link_bytes(&mix.candidates[k]), 0);
}

passel_design *design_receive(rank_set *ranks) {
    mixture mix;
    ranks_broadcast(ranks, &mix, sizeof mix, 0);
    mix.candidates = ranks_reserve(ranks, &ranks->outgoing, candidate_bytes(&mix));
    ranks_broadcast(ranks, mix.candidates, candidate_bytes(&mix), 0);
    int64_t bytes = 0;
    for (int k = 0; k < mix.candidate_count; k++)
        bytes += link_bytes(&mix.candidates[k]);
    mixing_link *links = ranks_reserve(ranks, &ranks->incoming, bytes);
    for (int k = 0; k < mix.candidate_count; links += mix.candidates[k++].link_count) {
        mix.candidates[k].links = links;
        ranks_broadcast(ranks, links, link_bytes(&mix.candidates[k]), 0);
    }
    return mixing_design_create(&mix);
}
