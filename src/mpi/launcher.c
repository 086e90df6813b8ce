#include "mpi/launcher.h"

#include <sched.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_CPUS = 8192 };

/* Open MPI spends a fifth of a second probing for network fabrics. Ranks that are all on one host
 * need none, and its ob1 layer gives them shared memory. */
static void skip_fabrics_on_one_host(const char *here) {
    const char *all = getenv("OMPI_COMM_WORLD_SIZE");
    if (all && !strcmp(all, here))
        setenv("OMPI_MCA_pml", "ob1", 0);
}

static bool is_bound_unasked(void) {
    static const char *const CHOICES[] = {"OMPI_MCA_hwloc_base_binding_policy",
                                          "OMPI_MCA_hwloc_base_cpu_set",
                                          "OMPI_MCA_hwloc_base_cpu_list",
                                          "OMPI_MCA_rmaps_base_mapping_policy",
                                          "OMPI_MCA_rmaps_base_cpus_per_proc",
                                          "OMPI_MCA_rmaps_rank_file_path",
                                          "OMPI_MCA_orte_rankfile"};
    for (size_t k = 0; k < sizeof CHOICES / sizeof *CHOICES; k++)
        if (getenv(CHOICES[k]))
            return false;
    return getenv("OMPI_MCA_orte_bound_at_launch");
}

/* It binds each rank to one core or one socket. If that leaves CPUs idle, the ranks take all those
 * of the launcher, which is their parent, and then divide them. */
static void take_idle_cpus(long ranks_here) {
    cpu_set_t own[MOST_CPUS / CPU_SETSIZE], launcher[MOST_CPUS / CPU_SETSIZE];
    if (is_bound_unasked() && sched_getaffinity(0, sizeof own, own) == 0 &&
        sched_getaffinity(getppid(), sizeof launcher, launcher) == 0 &&
        ranks_here * CPU_COUNT_S(sizeof own, own) < CPU_COUNT_S(sizeof launcher, launcher))
        sched_setaffinity(0, sizeof launcher, launcher);
}

void launcher_undo_defaults(void) {
    const char *here = getenv("OMPI_COMM_WORLD_LOCAL_SIZE");
    if (!here)
        return;
    take_idle_cpus(strtol(here, NULL, 10));
    skip_fabrics_on_one_host(here);
}
