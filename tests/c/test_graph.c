#include "design/colouring.h"
#include "design/cost.h"
#include "design/task.h"
#include "design_graphs.h"

#include <criterion/criterion.h>

/* Checks that the links fall into matchings, and returns their number less the largest degree. */
static int surplus_matchings(passel_graph *graph) {
    design_task task;
    cr_assert(task_open(&task, graph, COST_MATCHINGS, 0, 0));
    const mixing_link *links = task.everything.links;
    bool disjoint = true;
    for (int e = 0; e < graph->link_count; e++)
        for (int f = 0; f < e; f++)
            disjoint &= links[e].matching != links[f].matching ||
                        (links[e].u != links[f].u && links[e].u != links[f].v &&
                         links[e].v != links[f].u && links[e].v != links[f].v);
    cr_expect(disjoint);
    int surplus = (int)task.everything.cost - largest_degree(links, graph->link_count);
    arena_release(&task.memory);
    graph_free(graph);
    return surplus;
}

Test(graph, rings_and_cliques_need_one_more_matching_exactly_when_odd) {
    random_stream random = random_open(1, 0);
    for (int nodes = 3; nodes <= 40; nodes++) {
        cr_expect_eq(surplus_matchings(graph_chain(nodes, true)), nodes % 2, "%d", nodes);
        cr_expect_eq(surplus_matchings(graph_random(&random, nodes, 1)), nodes % 2, "%d", nodes);
    }
}

Test(graph, trees_need_no_surplus_and_no_graph_needs_two) {
    random_stream random = random_open(2, 0);
    for (int trial = 0; trial < 200; trial++) {
        int nodes = 2 + trial % 30;
        cr_expect_eq(surplus_matchings(graph_random(&random, nodes, 0)), 0);
        int surplus = surplus_matchings(graph_random(&random, nodes, random_unit(&random)));
        cr_expect(surplus == 0 || surplus == 1);
    }
}

Test(graph, the_spanning_tree_leaves_out_the_dearest_link_of_a_cycle) {
    graph_link links[] = {{0, 1, 9}, {1, 2, 1}, {2, 3, 2}, {0, 3, 3}};
    passel_graph *graph = graph_create(4, links, 4);
    int tree[5];
    cr_expect_eq(graph_spanning_tree(graph, tree), -1);
    cr_expect_eq(links[tree[0]].cost + links[tree[1]].cost + links[tree[2]].cost, 6);
    graph_free(graph);
    graph = graph_create(5, links, 4);
    cr_expect_eq(graph_spanning_tree(graph, tree), 4);
    graph_free(graph);
}

Test(graph, a_layout_gives_a_node_to_each_domain_with_workers) {
    passel_domain domains[] = {{.worker_count = 1}, {.worker_count = 0}, {.worker_count = 2}};
    double costs[] = {10, 20, 30, 20, 10, 50, 34, 50, 10};
    passel_graph *graph = NULL;
    passel_error error;
    cr_assert_eq(passel_graph_of_layout(&(passel_layout){3, domains, costs}, &graph, &error), 0);
    cr_expect(graph->nodes == 2 && graph->link_count == 1 && graph->links[0].cost == 32);
    passel_graph_free(graph);
    costs[2] = 0;
    cr_expect_eq(passel_graph_of_layout(&(passel_layout){3, domains, costs}, &graph, &error),
                 PASSEL_BAD_DATA);
}
