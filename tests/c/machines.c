#include "machines.h"

#include <criterion/criterion.h>
#include <hwloc.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static passel_machine *open_or_fail(const char *xml_path, int threads) {
    passel_machine *machine = NULL;
    passel_error error = {0};
    passel_status status = passel_machine_open(xml_path, threads, &machine, &error);
    cr_assert_eq(status, PASSEL_OK, "%s", error.message);
    return machine;
}

passel_machine *machine_here(int threads) {
    return open_or_fail(NULL, threads);
}

passel_machine *machine_described(const char *description, int threads) {
    int file = memfd_create("machine.xml", 0);
    char path[64];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    hwloc_topology_t topology;
    cr_assert_eq(hwloc_topology_init(&topology), 0);
    cr_assert_eq(hwloc_topology_set_synthetic(topology, description), 0);
    cr_assert_eq(hwloc_topology_load(topology), 0);
    cr_assert_eq(hwloc_topology_export_xml(topology, path, 0), 0);
    hwloc_topology_destroy(topology);
    passel_machine *machine = open_or_fail(path, threads);
    close(file);
    return machine;
}
