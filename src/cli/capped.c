/* As it loads, OpenBLAS maps a buffer for each CPU, and retries for ever if it cannot. Passel has
 * no use for them. Only the environment can lower their number, so under a cap on memory the
 * command starts over with that setting, before any library has run. */
#include "base/blas.h"
#include "cli/cli.h"

#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

static bool is_capped(int resource) {
    struct rlimit limit;
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

/* The first setting of a name is the one that counts. */
static void start_over(char **argv, char **environment) {
    static char ONE_THREAD[] = "OMP_NUM_THREADS=1";
    size_t count = 0;
    for (; environment[count]; count++)
        if (!strcmp(environment[count], ONE_THREAD))
            return;
    char *longer[count + 2];
    longer[0] = ONE_THREAD;
    memcpy((void *)(longer + 1), (void *)environment, (count + 1) * sizeof *longer);
    execve((const char *)getauxval(AT_EXECFN), argv, longer); // NOLINT(performance-no-int-to-ptr)
}

void cli_fit_under_cap(int argc, char **argv, char **environment) {
    static const char MESSAGE[] =
        "passel: out of memory: the limit leaves no room for the 128 MiB that OpenBLAS maps\n";
    (void)argc;
    if (!is_capped(RLIMIT_AS) && !is_capped(RLIMIT_DATA))
        return;
    start_over(argv, environment);
    if (blas_has_room(1))
        return;
    (void)!write(STDERR_FILENO, MESSAGE, sizeof MESSAGE - 1);
    _exit(EXIT_FAULT);
}
