/* Reads a design and trusts nothing in it: training would diverge under a wrong one. */
#include "base/blas.h"
#include "base/limits.h"
#include "base/numbers.h"
#include "design/cost.h"
#include "design/dense.h"
#include "io/design_format.h"
#include "io/whole_text.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

static const double AGREEMENT = 1e-6;

typedef struct {
    const char *name;
    char place[64]; /* the JSON path being read, with its separator */
    passel_error *error;
    arena memory;
    mixture mix;
    int *last_user; /* nodes by nodes: 1 + the latest candidate that has the link */
    int *matched;   /* nodes by matchings, likewise */
} reader;

#define REFUSE(in, format, ...)                                                                    \
    FAIL((in)->error, PASSEL_BAD_DATA, "%s: %s" format, (in)->name, (in)->place, __VA_ARGS__)

static bool is_within(const json_t *value, double least, double most) {
    return json_is_number(value) && json_number_value(value) >= least &&
           json_number_value(value) <= most;
}

static bool is_whole(const json_t *value, int least, int most) {
    return is_within(value, least, most) &&
           json_number_value(value) == floor(json_number_value(value));
}

static passel_status read_number(reader *in, const json_t *object, const char *key, double most,
                                 double *number) {
    const json_t *value = json_object_get(object, key);
    if (!is_within(value, 0, most))
        return REFUSE(in, "\"%s\" must be a number from 0 to %g", key, most);
    *number = json_number_value(value);
    return PASSEL_OK;
}

/* An absent key leaves `position` as it is. */
static passel_status read_name(reader *in, const json_t *root, const char *key,
                               const char *const *names, int count, int *position) {
    const json_t *value = json_object_get(root, key);
    if (value)
        *position =
            json_is_string(value) ? mixing_find_name(names, count, json_string_value(value)) : -1;
    return *position >= 0 ? PASSEL_OK
                          : REFUSE(in, "\"%s\" is none that 'passel design --help' lists", key);
}

static passel_status read_header(reader *in, const json_t *root) {
    const char *format = json_string_value(json_object_get(root, "format"));
    if (!format || strcmp(format, DESIGN_FORMAT) != 0)
        return REFUSE(in, "not a design: \"format\" must be \"%s\"", DESIGN_FORMAT);
    if (!is_whole(json_object_get(root, "version"), DESIGN_VERSION, DESIGN_VERSION))
        return REFUSE(in, "\"version\" must be %d, the one that this Passel reads", DESIGN_VERSION);
    const json_t *nodes = json_object_get(root, "nodes");
    if (!is_whole(nodes, 1, PASSEL_MAX_DESIGN_NODES))
        return REFUSE(in, "\"nodes\" must be a whole number from 1 to %d", PASSEL_MAX_DESIGN_NODES);
    int strategy = STRATEGY_COLUMNS;
    int model = COST_HOP;
    mixture *mix = &in->mix;
    *mix = (mixture){.nodes = (int)json_number_value(nodes), .budget = 1, .rho_bound = NAN};
    if (read_name(in, root, "strategy", STRATEGY_NAMES, STRATEGY_COUNT, &strategy) ||
        read_name(in, root, "cost_model", COST_MODEL_NAMES, COST_MODEL_COUNT, &model) ||
        (json_object_get(root, "budget") && read_number(in, root, "budget", 1, &mix->budget)) ||
        read_number(in, root, "rho", 1, &mix->rho) ||
        read_number(in, root, "cost", 1e100, &mix->cost))
        return in->error->status;
    mix->strategy = (mixing_strategy)strategy;
    mix->model = (cost_model)model;
    return PASSEL_OK;
}

static passel_status read_link(reader *in, const json_t *triple, int user, int e,
                               mixing_link *link) {
    int m = in->mix.nodes;
    if (json_array_size(triple) != 3 || !is_whole(json_array_get(triple, 0), 0, m - 1) ||
        !is_whole(json_array_get(triple, 1), 0, m - 1))
        return REFUSE(in, "links[%d] must be [u, v, weight], with nodes from 0 to %d", e, m - 1);
    int from = (int)json_number_value(json_array_get(triple, 0));
    int to = (int)json_number_value(json_array_get(triple, 1));
    *link = (mixing_link){(int)min_of(from, to), (int)max_of(from, to),
                          json_number_value(json_array_get(triple, 2))};
    if (from == to)
        return REFUSE(in, "links[%d] joins node %d to itself", e, from);
    if (!(link->weight > 0))
        return REFUSE(in, "links[%d] must have a weight above 0", e);
    int *last_user = &in->last_user[link->u * m + link->v];
    if (*last_user == user || (*last_user && in->mix.strategy == STRATEGY_MATCHA))
        return REFUSE(in, "links[%d] repeats the link between %d and %d", e, from, to);
    *last_user = user;
    return PASSEL_OK;
}

/* `numbers` is NULL for one of MATCHA's matchings. */
static passel_status read_matchings(reader *in, const json_t *numbers, int user,
                                    mixing_candidate *candidate) {
    int m = in->mix.nodes;
    for (int e = 0; e < candidate->link_count; e++) {
        mixing_link *link = &candidate->links[e];
        if (numbers && !is_whole(json_array_get(numbers, e), 0, m - 1))
            return REFUSE(in, "matching_of[%d] must be a whole number from 0 to %d", e, m - 1);
        link->matching = (int)json_number_value(json_array_get(numbers, e));
        int *at_u = &in->matched[link->u * m + link->matching];
        int *at_v = &in->matched[link->v * m + link->matching];
        if (*at_u == user || *at_v == user)
            return REFUSE(in, "links[%d] shares a node with another link of its matching", e);
        *at_u = *at_v = user;
    }
    return PASSEL_OK;
}

static bool agree(double stated, double computed) {
    return fabs(stated - computed) <= AGREEMENT * computed;
}

/* Two of the models set a cost without the graph. */
static passel_status check_cost(reader *in, const mixing_candidate *candidate) {
    double cost = candidate->cost;
    if (in->mix.model == COST_MATCHINGS || in->mix.model == COST_BROADCAST)
        cost = cost_of_links(in->mix.model, &(passel_graph){.nodes = in->mix.nodes},
                             candidate->links, candidate->link_count);
    if (!agree(candidate->cost, cost))
        return REFUSE(in, "\"cost\" is %.9g, but its links cost %.9g", candidate->cost, cost);
    return PASSEL_OK;
}

static passel_status read_candidate(reader *in, const json_t *object, int position) {
    mixing_candidate *candidate = &in->mix.candidates[position];
    if (read_number(in, object, "probability", 1, &candidate->probability) ||
        read_number(in, object, "cost", 1e100, &candidate->cost))
        return in->error->status;
    const json_t *links = json_object_get(object, "links");
    if (!json_is_array(links))
        return REFUSE(in, "\"%s\" must be a list of [u, v, weight]", "links");
    candidate->link_count = (int)json_array_size(links);
    candidate->links = ARENA_ARRAY(&in->memory, mixing_link, candidate->link_count);
    if (!candidate->links)
        return FAIL_NO_MEMORY(in->error);
    for (int e = 0; e < candidate->link_count; e++)
        if (read_link(in, json_array_get(links, e), position + 1, e, &candidate->links[e]))
            return in->error->status;
    bool independent = in->mix.strategy == STRATEGY_MATCHA;
    bool decomposed = in->mix.model == COST_MATCHINGS && !independent;
    const json_t *numbers = decomposed ? json_object_get(object, "matching_of") : NULL;
    if (decomposed && json_array_size(numbers) != json_array_size(links))
        return REFUSE(in, "\"%s\" must give a number for each link", "matching_of");
    if ((decomposed || independent) && read_matchings(in, numbers, position + 1, candidate))
        return in->error->status;
    return check_cost(in, candidate);
}

static passel_status read_candidates(reader *in, const json_t *root) {
    mixture *mix = &in->mix;
    const char *key = mix->strategy == STRATEGY_MATCHA ? "matchings" : "candidates";
    const json_t *list = json_object_get(root, key);
    if (json_array_size(list) == 0 || json_array_size(list) > MAX_DESIGN_CANDIDATES)
        return REFUSE(in, "\"%s\" must be a list of 1 to %d objects", key, MAX_DESIGN_CANDIDATES);
    mix->candidate_count = (int)json_array_size(list);
    mix->candidates = ARENA_ARRAY(&in->memory, mixing_candidate, mix->candidate_count);
    in->last_user = ARENA_ARRAY(&in->memory, int, (int64_t)mix->nodes * mix->nodes);
    in->matched = ARENA_ARRAY(&in->memory, int, (int64_t)mix->nodes * mix->nodes);
    if (in->memory.failed)
        return FAIL_NO_MEMORY(in->error);
    double total = 0;
    for (int j = 0; j < mix->candidate_count; j++) {
        snprintf(in->place, sizeof in->place, "%s[%d]: ", key, j);
        if (read_candidate(in, json_array_get(list, j), j) != PASSEL_OK)
            return in->error->status;
        total += mix->candidates[j].probability;
    }
    in->place[0] = '\0';
    if (mix->strategy != STRATEGY_MATCHA && !agree(total, 1))
        return REFUSE(in, "the probabilities sum to %.9g, not 1", total);
    return PASSEL_OK;
}

static passel_status check_claims(reader *in) {
    double *scratch = dense_take(&in->memory, in->mix.nodes, MEASURE_MATRICES);
    if (!scratch || !blas_reserve(1))
        return FAIL_NO_MEMORY(in->error);
    mixture stated = in->mix;
    int threads = dense_begin();
    mixture_measure(&in->mix, scratch);
    dense_end(threads);
    if (!(in->mix.rho < 1))
        return REFUSE(in, "the design does not converge: its links give rho = %.9g, not below 1",
                      in->mix.rho);
    if (fabs(stated.rho - in->mix.rho) > AGREEMENT)
        return REFUSE(in, "\"rho\" is %.9g, but the links give %.9g", stated.rho, in->mix.rho);
    if (!agree(stated.cost, in->mix.cost))
        return REFUSE(in, "\"cost\" is %.9g, but a round costs %.9g on average", stated.cost,
                      in->mix.cost);
    return PASSEL_OK;
}

/* Every value but the root follows one of these. */
static int64_t count_values(const whole_text *text) {
    int64_t count = 1;
    for (const char *at = text->begin; at < text->end; at++)
        count += *at == ',' || *at == '[' || *at == '{';
    return count;
}

static passel_status parse(const whole_text *text, passel_design **design, passel_error *error) {
    if (count_values(text) > MAX_DESIGN_VALUES)
        return FAIL(error, PASSEL_BAD_DATA, "%s: more than %d JSON values, the limit for a design",
                    text->name, MAX_DESIGN_VALUES);
    json_error_t fault;
    errno = 0;
    json_t *root = json_loadb(text->begin, text->end - text->begin, JSON_REJECT_DUPLICATES, &fault);
    /* Jansson words most failed allocations as bad syntax, and skips a character for some. */
    if (errno == ENOMEM) {
        json_decref(root);
        return FAIL_NO_MEMORY(error);
    }
    if (!root)
        return FAIL_AT(error, text->name, fault.line, "not a design in JSON: %s", fault.text);
    reader in = {.name = text->name, .error = error};
    passel_status status = PASSEL_OK;
    if (read_header(&in, root) || read_candidates(&in, root) || check_claims(&in))
        status = error->status;
    else if (!(*design = mixing_design_create(&in.mix)))
        status = FAIL_NO_MEMORY(error);
    arena_release(&in.memory);
    json_decref(root);
    return status;
}

passel_status passel_design_load(const char *path, passel_design **design, passel_error *error) {
    whole_text text;
    passel_status status = whole_text_read(&text, path, "design", MAX_DESIGN_MIB, error);
    if (status == PASSEL_OK)
        status = parse(&text, design, error);
    buffer_release(&text.memory);
    return status;
}
