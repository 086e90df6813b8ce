#include "cli/cli.h"

#include <stdio.h>

/* Writes ascending numbers as taskset reads them: "0-3,8". */
static void print_ranges(const int *numbers, int count) {
    for (int first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && numbers[last + 1] == numbers[last] + 1)
            last++;
        printf("%s%d", first > 0 ? "," : "", numbers[first]);
        if (last > first)
            printf("-%d", numbers[last]);
    }
}

static void print_link_costs(const passel_layout *layout) {
    printf("\nLink costs between nodes (10 is local)\n%4s", "");
    for (int to = 0; to < layout->domain_count; to++)
        printf(" %4d", layout->domains[to].node);
    const double *cost = layout->link_costs;
    for (int from = 0; from < layout->domain_count; from++) {
        printf("\n%4d", layout->domains[from].node);
        for (int to = 0; to < layout->domain_count; to++)
            printf(" %4g", *cost++);
    }
    putchar('\n');
}

static void print_layout(const passel_layout *layout) {
    printf("Domains   %d\nWorkers   %d\nReplicas  at most %d: one a worker, unless the data calls "
           "for fewer\n\nNode  Workers  CPUs\n",
           layout->domain_count, layout->worker_count, layout->worker_count);
    for (int i = 0; i < layout->domain_count; i++) {
        const passel_domain *domain = &layout->domains[i];
        printf("%4d  %7d  ", domain->node, domain->worker_count);
        print_ranges(domain->cpus, domain->cpu_count);
        putchar('\n');
    }
    print_link_costs(layout);
}

/* Takes over both arguments. A NULL in either gives NULL, which cli_print_json reports. */
static json_t *appended(json_t *array, json_t *item) {
    if (json_array_append_new(array, item) == 0)
        return array;
    json_decref(array);
    return NULL;
}

static json_t *integers_json(const int *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = appended(array, json_integer(numbers[i]));
    return array;
}

static json_t *layout_json(const passel_layout *layout) {
    json_t *domains = json_array();
    json_t *costs = json_array();
    const double *cost = layout->link_costs;
    for (int from = 0; from < layout->domain_count; from++) {
        const passel_domain *domain = &layout->domains[from];
        json_t *cpus = integers_json(domain->cpus, domain->cpu_count);
        domains = appended(domains, json_pack("{s:i, s:o, s:i}", "node", domain->node, "cpus", cpus,
                                              "workers", domain->worker_count));
        json_t *row = json_array();
        for (int to = 0; to < layout->domain_count; to++)
            row = appended(row, json_real(*cost++));
        costs = appended(costs, row);
    }
    return json_pack("{s:o, s:i, s:o, s:i, s:o}", "domains", domains, "workers",
                     layout->worker_count, "worker_cpus",
                     integers_json(layout->worker_cpus, layout->worker_count), "replicas",
                     layout->worker_count, "link_costs", costs);
}

int command_topology(int argc, char **argv) {
    const char *xml_path = NULL;
    int threads = 0;
    bool json = false;
    const cli_option options[] = {
        {"machine", 0, "FILE.xml", "Plan for this hwloc topology, not for this machine",
         .text = &xml_path},
        {"threads", 0, "N", "Workers (default: one for each usable physical core)",
         .count = &threads},
        {"json", 0, NULL, "Print one JSON object", .flag = &json},
        {0},
    };
    const cli_syntax syntax = {
        .help = "Show the NUMA domains, workers, replicas and link costs that training would use."
                "\vExample:\n  lstopo --of xml > server.xml\n"
                "  passel topology --machine server.xml --threads 16",
        .options = options};
    cli_parse(&syntax, argc, argv);

    passel_machine *machine = NULL;
    passel_error error;
    if (passel_machine_open(xml_path, threads, &machine, &error) != PASSEL_OK)
        return cli_report(&error);
    int status = 0;
    if (json)
        status = cli_print_json(layout_json(passel_machine_layout(machine)));
    else
        print_layout(passel_machine_layout(machine));
    passel_machine_free(machine);
    return status;
}
