#include "ranks/leaders.h"

#include "ranks/tree.h"

static rank_group all_leaders(rank_set *ranks) {
    int *members = ranks_reserve(ranks, &ranks->leaders, ranks_count(ranks) * (int64_t)sizeof(int));
    int count = 0;
    for (int rank = 0; rank < ranks_count(ranks); rank++)
        if (ranks_host(ranks, rank) == rank)
            members[count++] = rank;
    return (rank_group){members, count};
}

void leaders_all_reduce(rank_set *ranks, all_reduce_kind kind, number_array array) {
    if (!ranks || array.count == 0)
        return;
    branch own = tree_branch(ranks, false);
    tree_add_up(ranks, own, array);
    if (own.parent < 0)
        all_reduce(ranks, all_leaders(ranks), kind, array);
    if (own.parent >= 0 || own.child_count > 0)
        tree_hand_down(ranks, own, array);
}
