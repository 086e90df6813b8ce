/* Graphs, designs, topologies and the kernel's files on CPU quotas. */
#include "design/graph.h"
#include "design/mixing.h"
#include "fuzz.h"
#include "numa/quota.h"

#include <limits.h>
#include <math.h>

static void check_saved(const passel_design *design, const char *path) {
    passel_design *copy = NULL;
    REQUIRE(!passel_design_save(design, path, &fuzz_error));
    REQUIRE(!passel_design_load(path, &copy, &fuzz_error));
    passel_design_summary a = passel_design_describe(design), b = passel_design_describe(copy);
    REQUIRE(a.nodes == b.nodes && a.candidates == b.candidates && fabs(a.rho - b.rho) < 1e-9);
    passel_design_free(copy);
}

static void design_for(const passel_graph *graph, passel_design_options options, const char *path) {
    passel_design *design = NULL;
    REQUIRE(!passel_design_make(graph, &options, &design, &fuzz_error));
    check_saved(design, path);
    passel_design_free(design);
}

void sow_designs(const char *folder) {
    passel_graph *graph = graph_create(3, (graph_link[]){{0, 1, 1}, {1, 2, 3}}, 2);
    REQUIRE(graph);
    for (int model = 0; model < COST_MODEL_COUNT; model++) {
        passel_design_options options = {COST_MODEL_NAMES[model], model % 3 ? "columns" : "matcha"};
        design_for(graph, options, seed_path(folder, model));
    }
    design_for(graph, (passel_design_options){"matchings", "periodic"},
               seed_path(folder, COST_MODEL_COUNT));
    graph_free(graph);
}

bool accepts_design(blob input) {
    (void)input;
    passel_design *design = NULL;
    if (refused(passel_design_load(INPUT, &design, &fuzz_error)))
        return false;
    REQUIRE(design->mix.rho >= 0 && design->mix.rho < 1);
    check_saved(design, "copy");
    REQUIRE(!passel_design_export_dot(design, "/dev/null", &fuzz_error));
    passel_design_free(design);
    return true;
}

static bool is_connected(const passel_graph *graph) {
    bool reached[PASSEL_MAX_DESIGN_NODES] = {true};
    for (int round = 1; round < graph->nodes; round++)
        for (const graph_link *link = graph->links; link < graph->links + graph->link_count; link++)
            reached[link->u] = reached[link->v] = reached[link->u] || reached[link->v];
    return !memchr(reached, false, graph->nodes);
}

/* Each line of an accepted file must be one of the graph's links. */
static void compare_links(char *text, const passel_graph *graph) {
    int count = 0;
    text += strncmp(text, "\xef\xbb\xbf", 3) ? 0 : 3;
    for (char *line; (line = strsep(&text, "\r\n"));) {
        double fields[3] = {0, 0, 1};
        int found = 0;
        line = strsep(&line, "#");
        for (char *word; (word = strsep(&line, " \t"));)
            REQUIRE(!*word || (found < 3 && reference_number(word, &fields[found++])));
        if (!found)
            continue;
        REQUIRE(found > 1 && fmax(fields[0], fields[1]) < graph->nodes);
        int link = graph_find(graph, (int)fields[0], (int)fields[1]);
        REQUIRE(link >= 0 && graph->links[link].cost == fields[2]);
        count++;
    }
    REQUIRE(count == graph->link_count);
}

bool accepts_graph(blob input) {
    passel_graph *graph = NULL;
    if (refused(passel_graph_read(INPUT, &graph, &fuzz_error)))
        return false;
    compare_links(input.bytes, graph);
    REQUIRE(is_connected(graph));
    if (graph->link_count <= 4)
        design_for(graph, (passel_design_options){.quick = true}, "copy");
    passel_graph_free(graph);
    return true;
}

/* hwloc leaks the object that it was reading when it refuses a file. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void) {
    return "leak:libhwloc";
}

bool accepts_topology(blob input) {
    (void)input;
    passel_machine *machine = NULL;
    passel_status status = passel_machine_open(INPUT, 0, &machine, &fuzz_error);
    REQUIRE(status == PASSEL_OK || status == PASSEL_BAD_DATA);
    if (status)
        return false;
    const passel_layout *layout = passel_machine_layout(machine);
    int workers = 0;
    for (int k = 0; k < layout->domain_count; k++) {
        REQUIRE(layout->domains[k].first_worker == workers && layout->domains[k].cpu_count > 0);
        workers += layout->domains[k].worker_count;
    }
    REQUIRE(workers > 0 && workers == layout->worker_count);
    passel_machine_free(machine);
    return true;
}

/* While this is set, fopen serves its parts by a file's name, whatever the folder. */
static const char *const QUOTA_FILES[] = {"/cgroup", "/mountinfo", "/cpu.max", "/cpu.cfs_quota_us",
                                          "/cpu.cfs_period_us"};
static char **served;

FILE *__real_fopen(const char *path, const char *mode);

FILE *__wrap_fopen(const char *path, const char *mode) {
    if (!served)
        return __real_fopen(path, mode);
    for (size_t k = 0; k < COUNT_OF(QUOTA_FILES); k++)
        if (served[k] && *served[k] && !strcmp(strrchr(path, '/'), QUOTA_FILES[k]))
            return fmemopen(served[k], strlen(served[k]), "r");
    return NULL;
}

/* The input is those files in turn, with a | between them. */
bool accepts_quota(blob input) {
    char *parts[COUNT_OF(QUOTA_FILES)];
    for (size_t k = 0; k < COUNT_OF(parts); k++)
        parts[k] = strsep(&input.bytes, "|");
    served = parts;
    int cpus = quota_cpus("self");
    served = NULL;
    REQUIRE(cpus >= 1);
    return cpus < INT_MAX;
}
