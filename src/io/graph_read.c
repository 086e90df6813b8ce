/* Edge lists: "u v cost" on each line, or "u v" on each line for costs of 1. */
#include "base/limits.h"
#include "base/numbers.h"
#include "design/graph.h"
#include "io/decimal.h"
#include "io/tokens.h"
#include "io/whole_text.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_FIELDS = 3 };

typedef struct {
    const char *name;
    int line;
    int fields; /* on the first link's line */
    int nodes, link_count;
    graph_link links[PASSEL_MAX_DESIGN_LINKS];
    int line_of[PASSEL_MAX_DESIGN_NODES][PASSEL_MAX_DESIGN_NODES]; /* 0 where there is no link */
} edge_list;

#define REFUSE(list, error, ...) FAIL_AT(error, (list)->name, (list)->line, __VA_ARGS__)

static passel_status read_node(const edge_list *list, token word, int *node, passel_error *error) {
    /* numpy.savetxt writes node 3 as 3.000e+00. */
    double index = 0;
    if (!decimal_to_double(word.begin, word.end, &index) || index < 0 || index != floor(index))
        return REFUSE(list, error,
                      "'%s' is not a node: nodes are whole numbers from 0, and a header or "
                      "comment starts with #",
                      token_shown(word).text);
    if (index >= PASSEL_MAX_DESIGN_NODES)
        return REFUSE(list, error, "node %s is beyond the limit of %d nodes, numbered from 0",
                      token_shown(word).text, PASSEL_MAX_DESIGN_NODES);
    *node = (int)index;
    return PASSEL_OK;
}

static passel_status add_link(edge_list *list, int from, int to, double cost, passel_error *error) {
    int u = (int)min_of(from, to);
    int v = (int)max_of(from, to);
    if (u == v)
        return REFUSE(list, error, "a self-loop joins node %d to itself", u);
    if (list->line_of[u][v])
        return REFUSE(list, error,
                      "repeated link: line %d already joins %d and %d, in both directions",
                      list->line_of[u][v], u, v);
    if (list->link_count == PASSEL_MAX_DESIGN_LINKS)
        return REFUSE(list, error, "more than %d links, the limit", PASSEL_MAX_DESIGN_LINKS);
    list->line_of[u][v] = list->line;
    list->links[list->link_count++] = (graph_link){u, v, cost};
    list->nodes = (int)max_of(list->nodes, v + 1);
    return PASSEL_OK;
}

static passel_status read_line(edge_list *list, const char *text, passel_error *error) {
    token words[MOST_FIELDS];
    int fields = 0;
    for (text = skip_blanks(text); !ends_row(*text); text = skip_blanks(token_at(text).end))
        if (fields++ < MOST_FIELDS)
            words[fields - 1] = token_at(text);
    if (fields == 0)
        return PASSEL_OK;
    if (fields == 1)
        return REFUSE(list, error, "expected 'u v cost', separated by spaces or tabs, not '%s'",
                      token_shown(words[0]).text);
    int from = 0;
    int to = 0;
    if (read_node(list, words[0], &from, error) || read_node(list, words[1], &to, error))
        return error->status;
    if (fields > MOST_FIELDS)
        return REFUSE(list, error, "%d fields; a link is 'u v cost'", fields);
    if (list->fields && fields != list->fields)
        return REFUSE(list, error, "this link has %s cost, unlike those above",
                      fields == MOST_FIELDS ? "a" : "no");
    list->fields = fields;
    double cost = 1;
    if (fields == MOST_FIELDS &&
        !(decimal_to_double(words[2].begin, words[2].end, &cost) && graph_cost_is_valid(cost)))
        return REFUSE(list, error, "bad cost '%s': expected a number such as 2.5, from %g to %g",
                      token_shown(words[2]).text, PASSEL_MIN_LINK_COST, PASSEL_MAX_LINK_COST);
    return add_link(list, from, to, cost, error);
}

static passel_status read_lines(edge_list *list, const whole_text *text, passel_error *error) {
    for (const char *at = text->begin; at < text->end; at++) {
        list->line++;
        if (read_line(list, at, error) != PASSEL_OK)
            return error->status;
        at += strcspn(at, "\r\n");
        at += at[0] == '\r' && at[1] == '\n';
    }
    if (list->link_count == 0)
        return FAIL(error, PASSEL_BAD_DATA, "%s: no links; each line should be 'u v cost'",
                    list->name);
    return PASSEL_OK;
}

static int first_line_with(const edge_list *list, int node) {
    for (int e = 0; e < list->link_count; e++)
        if (list->links[e].u == node || list->links[e].v == node)
            return list->line_of[list->links[e].u][list->links[e].v];
    return 0;
}

static passel_status check_connected(const edge_list *list, const passel_graph *graph,
                                     passel_error *error) {
    for (int node = 0; node < list->nodes; node++)
        if (!first_line_with(list, node))
            return FAIL(error, PASSEL_BAD_DATA,
                        "%s: the graph is disconnected: node %d has no link; number the nodes "
                        "from 0 without gaps",
                        list->name, node);
    int tree[PASSEL_MAX_DESIGN_NODES];
    int apart = graph_spanning_tree(graph, tree);
    if (apart >= 0)
        return FAIL_AT(error, list->name, first_line_with(list, apart),
                       "the graph is disconnected: no path joins node %d to node 0", apart);
    return PASSEL_OK;
}

/* In one order, so that a design does not depend on how the lines were sorted. */
static int by_nodes(const void *left, const void *right) {
    const graph_link *a = left;
    const graph_link *b = right;
    return a->u != b->u ? a->u - b->u : a->v - b->v;
}

static passel_status parse(const whole_text *text, edge_list *list, passel_graph **graph,
                           passel_error *error) {
    list->name = text->name;
    if (read_lines(list, text, error) != PASSEL_OK)
        return error->status;
    qsort(list->links, list->link_count, sizeof *list->links, by_nodes);
    passel_graph *read = graph_create(list->nodes, list->links, list->link_count);
    if (!read)
        return FAIL_NO_MEMORY(error);
    passel_status status = check_connected(list, read, error);
    if (status == PASSEL_OK)
        *graph = read;
    else
        graph_free(read);
    return status;
}

passel_status passel_graph_read(const char *path, passel_graph **graph, passel_error *error) {
    edge_list *list = calloc(1, sizeof *list);
    if (!list)
        return FAIL_NO_MEMORY(error);
    whole_text text;
    passel_status status = whole_text_read(&text, path, "graph", MAX_GRAPH_MIB, error);
    if (status == PASSEL_OK)
        status = parse(&text, list, graph, error);
    buffer_release(&text.memory);
    free(list);
    return status;
}
