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

static void print_links(const passel_layout *layout, const char *title, const double *values) {
    printf("\n%s\n%4s", title, "");
    for (int to = 0; to < layout->domain_count; to++)
        printf(" %4d", layout->domains[to].node);
    for (int from = 0; from < layout->domain_count; from++) {
        printf("\n%4d", layout->domains[from].node);
        for (int to = 0; to < layout->domain_count; to++, values++)
            printf(" %4.*f", layout->link_rates && *values < 99.95, *values);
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
    if (layout->link_rates)
        print_links(layout, "Measured GB/s, as one thread of a row's node reads a column's memory",
                    layout->link_rates);
    print_links(layout, "Link costs between nodes (10 is local)", layout->link_costs);
}

static json_t *integers_json(const int *numbers, int count) {
    json_t *array = json_array();
    for (int i = 0; i < count; i++)
        array = cli_appended(array, json_integer(numbers[i]));
    return array;
}

static json_t *links_json(const passel_layout *layout, const double *values) {
    if (!values)
        return json_null();
    json_t *rows = json_array();
    for (int from = 0; from < layout->domain_count; from++) {
        json_t *row = json_array();
        for (int to = 0; to < layout->domain_count; to++)
            row = cli_appended(row, json_real(*values++));
        rows = cli_appended(rows, row);
    }
    return rows;
}

static json_t *layout_json(const passel_layout *layout) {
    json_t *domains = json_array();
    for (int i = 0; i < layout->domain_count; i++) {
        const passel_domain *domain = &layout->domains[i];
        json_t *cpus = integers_json(domain->cpus, domain->cpu_count);
        domains = cli_appended(domains, json_pack("{s:i, s:o, s:i}", "node", domain->node, "cpus",
                                                  cpus, "workers", domain->worker_count));
    }
    return json_pack("{s:o, s:i, s:o, s:i, s:o, s:o}", "domains", domains, "workers",
                     layout->worker_count, "worker_cpus",
                     integers_json(layout->worker_cpus, layout->worker_count), "replicas",
                     layout->worker_count, "link_costs", links_json(layout, layout->link_costs),
                     "gigabytes_per_second", links_json(layout, layout->link_rates));
}

int command_topology(int argc, char **argv) {
    const char *xml_path = NULL;
    int threads = 0;
    bool measure = false, json = false;
    const cli_option options[] = {
        {"machine", 0, "FILE.xml", "Plan for this hwloc topology, not for this machine",
         .text = &xml_path},
        {"threads", 0, "N", "Workers (default: one for each usable physical core)",
         .count = &threads},
        {"measure", 0, NULL, "Time real transfers between domains, and derive the link costs",
         .flag = &measure},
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
    if (measure && passel_machine_measure(machine, &error) != PASSEL_OK)
        status = cli_report(&error);
    else if (json)
        status = cli_print_json(layout_json(passel_machine_layout(machine)));
    else
        print_layout(passel_machine_layout(machine));
    passel_machine_free(machine);
    return status;
}
