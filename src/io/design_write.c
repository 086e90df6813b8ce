/* A design as JSON, one candidate a line, and as DOT. */
#include "base/error.h"
#include "design/mixing.h"
#include "io/decimal.h"
#include "io/design_format.h"
#include "io/output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static void put(output *file, const char *text) {
    output_write(file, text, strlen(text));
}

/* The shortest text that reads back exactly, whatever the locale. */
static void put_number(output *file, const char *before, double value) {
    char text[DECIMAL_MAX_BYTES];
    put(file, before);
    output_write(file, text, decimal_from_double(text, value) - text);
}

static void put_candidate(output *file, const mixing_candidate *candidate, bool decomposed) {
    put_number(file, "    {\"probability\": ", candidate->probability);
    put_number(file, ", \"cost\": ", candidate->cost);
    put(file, ", \"links\": [");
    for (int e = 0; e < candidate->link_count; e++) {
        put_number(file, e ? ", [" : "[", candidate->links[e].u);
        put_number(file, ", ", candidate->links[e].v);
        put_number(file, ", ", candidate->links[e].weight);
        put(file, "]");
    }
    if (decomposed) {
        put(file, "], \"matching_of\": [");
        for (int e = 0; e < candidate->link_count; e++)
            put_number(file, e ? ", " : "", candidate->links[e].matching);
    }
    put(file, "]}");
}

passel_status passel_design_save(const passel_design *design, const char *path,
                                 passel_error *error) {
    const mixture *mix = &design->mix;
    bool independent = mix->strategy == STRATEGY_MATCHA;
    output file;
    if (output_open(&file, path, error) != PASSEL_OK)
        return error->status;
    put_number(&file, "{\n  \"format\": \"" DESIGN_FORMAT "\",\n  \"version\": ", DESIGN_VERSION);
    put_number(&file, ",\n  \"nodes\": ", mix->nodes);
    put(&file, ",\n  \"strategy\": \"");
    put(&file, STRATEGY_NAMES[mix->strategy]);
    put(&file, "\",\n  \"cost_model\": \"");
    put(&file, COST_MODEL_NAMES[mix->model]);
    put_number(&file, "\",\n  \"budget\": ", mix->budget);
    put_number(&file, ",\n  \"rho\": ", mix->rho);
    put_number(&file, ",\n  \"cost\": ", mix->cost);
    put(&file, independent ? ",\n  \"matchings\": [" : ",\n  \"candidates\": [");
    for (int j = 0; j < mix->candidate_count; j++) {
        put(&file, j ? ",\n" : "\n");
        put_candidate(&file, &mix->candidates[j], mix->model == COST_MATCHINGS && !independent);
    }
    put(&file, "\n  ]\n}\n");
    return output_close(&file, PASSEL_OK, error);
}

typedef struct {
    double chance, weight; /* the weight is summed over candidates, times their probability */
} link_use;

static void sum_uses(const mixture *mix, link_use *uses) {
    for (int j = 0; j < mix->candidate_count; j++) {
        const mixing_candidate *candidate = &mix->candidates[j];
        for (int e = 0; e < candidate->link_count; e++) {
            link_use *use = &uses[candidate->links[e].u * mix->nodes + candidate->links[e].v];
            use->chance += candidate->probability;
            use->weight += candidate->probability * candidate->links[e].weight;
        }
    }
}

static double rounded(double value, double parts) {
    return round(value * parts) / parts;
}

static void put_graph(output *file, const mixture *mix, const link_use *uses) {
    put(file, "graph design {\n  label=\"");
    put(file, STRATEGY_NAMES[mix->strategy]);
    put_number(file, ": rho ", rounded(mix->rho, 1e6));
    put(file, "\\nlinks show how often they are drawn, and their mean weight then\";\n"
              "  node [shape=circle];\n  edge [fontsize=9];\n");
    for (int v = 0; v < mix->nodes; v++) {
        put_number(file, "  ", v);
        put(file, ";\n");
    }
    for (int u = 0; u < mix->nodes; u++) {
        for (int v = u + 1; v < mix->nodes; v++) {
            link_use use = uses[u * mix->nodes + v];
            if (use.chance == 0)
                continue;
            put_number(file, "  ", u);
            put_number(file, " -- ", v);
            put_number(file, " [label=\"", rounded(100 * use.chance, 100));
            put_number(file, "% ", rounded(use.weight / use.chance, 1000));
            put_number(file, "\", penwidth=", rounded(0.25 + 4 * use.chance, 100));
            put(file, "];\n");
        }
    }
    put(file, "}\n");
}

passel_status passel_design_export_dot(const passel_design *design, const char *path,
                                       passel_error *error) {
    link_use *uses = calloc((size_t)design->mix.nodes * design->mix.nodes, sizeof *uses);
    if (!uses)
        return FAIL_NO_MEMORY(error);
    sum_uses(&design->mix, uses);
    output file;
    passel_status status = output_open(&file, path, error);
    if (status == PASSEL_OK) {
        put_graph(&file, &design->mix, uses);
        status = output_close(&file, PASSEL_OK, error);
    }
    free(uses);
    return status;
}
