/* Every row of graphs/reference.tsv in PASSEL_SHARED, whose optima come from another solver. */
#include "design/baselines.h"
#include "design/master.h"
#include "design/single.h"

#include <criterion/criterion.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 4096, MOST_MATCHINGS = 32 };
static const double ACCURACY = 1e-6;

typedef struct {
    char graph[64], problem[64], parameters[LINE_BYTES];
    design_task task;
} reference_row;

static const char *shared_path(const char *folder, const char *name, const char *ending) {
    static char path[LINE_BYTES];
    snprintf(path, sizeof path, "%s/graphs/%s%s%s", getenv("PASSEL_SHARED"), folder, name, ending);
    return path;
}

static FILE *open_shared(const char *folder, const char *name, const char *ending) {
    FILE *file = fopen(shared_path(folder, name, ending), "r");
    cr_assert_not_null(file, "%s", name);
    return file;
}

/* Reads the numbers of the next line that is no comment, after any word. False at the end. */
static bool next_numbers(FILE *file, double numbers[3]) {
    char line[LINE_BYTES];
    do {
        if (!fgets(line, sizeof line, file))
            return false;
    } while (line[0] == '#');
    char *at = line + strcspn(line, "0123456789");
    for (int i = 0; i < 3; i++)
        numbers[i] = strtod(at, &at);
    return true;
}

/* Empty if the row has no such parameter. */
static char *parameter(const reference_row *row, const char *key) {
    static char value[LINE_BYTES];
    const char *found = strstr(row->parameters, key);
    const char *text = found ? found + strlen(key) : "";
    snprintf(value, sizeof value, "%.*s", (int)strcspn(text, ";"), text);
    return value;
}

static double solve_probabilities(reference_row *row) {
    FILE *file = open_shared("candidates/", parameter(row, "candidates="), "");
    master_problem master;
    double head[3];
    cr_assert(master_open(&master, &row->task) && next_numbers(file, head));
    cr_assert(next_numbers(file, head));
    row->task.idle_cost = head[0];
    while (next_numbers(file, head)) {
        mixing_candidate candidate = {1, head[0], (int)head[1]};
        candidate.links = ARENA_ARRAY(&row->task.memory, mixing_link, candidate.link_count);
        double link[3];
        for (int e = 0; e < candidate.link_count && next_numbers(file, link); e++)
            candidate.links[e] = (mixing_link){(int)link[0], (int)link[1], link[2]};
        cr_assert(pool_add(&row->task, &master.pool, &candidate));
    }
    fclose(file);
    master.pool.entries[0].active = true;
    double budget = strtod(parameter(row, "C="), NULL);
    cr_assert(master_solve(&master, budget - row->task.idle_cost, 1e-7));
    cr_expect_leq(master.mix.cost, budget * (1 + 1e-12));
    cr_expect_float_eq(master.mix.rho_bound, master.mix.rho, ACCURACY);
    return master.mix.rho;
}

static int read_matchings(reference_row *row, mixing_candidate *matchings) {
    for (int j = 0; j < MOST_MATCHINGS; j++)
        matchings[j] = (mixing_candidate){
            1, 1, 0, ARENA_ARRAY(&row->task.memory, mixing_link, row->task.nodes)};
    FILE *file = open_shared("matchings/", row->graph, ".match");
    int count = 0;
    for (double link[3]; next_numbers(file, link);) {
        mixing_candidate *matching = &matchings[(int)link[2]];
        matching->links[matching->link_count++] = (mixing_link){(int)link[0], (int)link[1], 1};
        count = (int)fmax(count, link[2] + 1);
    }
    fclose(file);
    return count;
}

static double solve_matcha(reference_row *row) {
    mixing_candidate matchings[MOST_MATCHINGS];
    int count = read_matchings(row, matchings);
    if (strcmp(row->problem, "matcha.lambda2") == 0) {
        double probabilities[MOST_MATCHINGS];
        sdp_answer answer = {.x = probabilities};
        cr_assert(matcha_probabilities(&row->task, matchings, count, row->task.budget * count, 1e-8,
                                       &answer));
        cr_expect_float_eq(answer.bound, answer.gap, ACCURACY);
        return answer.gap;
    }
    char *listed = parameter(row, "p=");
    for (int j = 0; j < count; j++)
        matchings[j].probability = strtod(listed + (j > 0), &listed);
    double weight = matcha_weight(&row->task, matchings, count);
    for (int j = 0; j < count; j++)
        for (int e = 0; e < matchings[j].link_count; e++)
            matchings[j].links[e].weight = weight;
    mixture mix;
    cr_assert(task_mixture(&row->task, STRATEGY_MATCHA, matchings, count, &mix));
    return strcmp(row->problem, "matcha.alpha") == 0 ? weight : mix.rho;
}

static double solve(reference_row *row) {
    mixture vanilla;
    mixture mix;
    if (strcmp(row->problem, "sdp19.rho") == 0)
        return solve_probabilities(row);
    if (strstr(row->problem, "matcha."))
        return solve_matcha(row);
    if (strcmp(row->problem, "sdp21.rho_tilde") == 0) {
        cr_assert(design_fastest(&row->task, &mix));
        cr_expect_float_eq(sqrt(mix.rho_bound), sqrt(mix.rho), ACCURACY);
        return sqrt(mix.rho);
    }
    cr_assert(design_vanilla(&row->task, &vanilla));
    mix = vanilla;
    if (strstr(row->problem, "periodic."))
        cr_assert(design_periodic(&row->task, &vanilla, &mix));
    if (strstr(row->problem, ".alpha"))
        return mix.candidates[0].links[0].weight;
    return strstr(row->problem, ".cost") ? mix.cost : mix.rho;
}

static void check_row(reference_row *row, double expected) {
    passel_graph *graph = NULL;
    passel_error error;
    cr_assert_eq(passel_graph_read(shared_path("", row->graph, ".edges"), &graph, &error), 0);
    int model = mixing_find_name(COST_MODEL_NAMES, COST_MODEL_COUNT, parameter(row, "model="));
    cr_assert(task_open(&row->task, graph, model < 0 ? COST_HOP : model,
                        strtod(parameter(row, "f="), NULL), 0));
    double found = solve(row);
    cr_expect_float_eq(found, expected, ACCURACY, "%s %s %s: %.9f, not %.9f", row->graph,
                       row->problem, row->parameters, found, expected);
    arena_release(&row->task.memory);
    passel_graph_free(graph);
}

Test(design_reference, every_row) {
    const char *shared = getenv("PASSEL_SHARED");
    if (!shared || !*shared)
        cr_skip_test("PASSEL_SHARED is not set");
    FILE *table = open_shared("", "reference", ".tsv");
    int threads = dense_begin();
    int rows = 0;
    reference_row row;
    for (char line[LINE_BYTES], value[64]; fgets(line, sizeof line, table);) {
        if (sscanf(line, "%63s %63s %4095s %63s", row.graph, row.problem, row.parameters, value) !=
                4 ||
            line[0] == '#' || strcmp(value, "value") == 0)
            continue;
        check_row(&row, strtod(value, NULL));
        rows++;
    }
    dense_end(threads);
    fclose(table);
    cr_expect_gt(rows, 0);
}
