/* Each test lays out a process folder and cgroup mounts as the kernel would, in a scratch folder.
 */
#include "numa/quota.h"

#include <criterion/criterion.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char scratch[] = P_tmpdir "/passel-quota-XXXXXX";

static void enter_scratch(void) {
    cr_assert(mkdtemp(scratch) && chdir(scratch) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void put(const char *path, const char *text) {
    for (const char *slash = path; (slash = strchr(slash, '/')); slash++) {
        char folder[PATH_MAX];
        snprintf(folder, sizeof folder, "%.*s", (int)(slash - path), path);
        mkdir(folder, 0700);
    }
    FILE *file = fopen(path, "w");
    cr_assert(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static void mount_v2(const char *groups) {
    put("self/cgroup", groups);
    put("self/mountinfo", "22 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
                          "30 22 0:26 / v2 rw,nosuid shared:4 - cgroup2 cgroup2 rw,nsdelegate\n");
}

TestSuite(quota, .init = enter_scratch, .fini = remove_scratch);

Test(quota, v2_rounds_up_to_whole_cpus) {
    mount_v2("0::/\n");
    const struct {
        const char *text;
        int cpus;
    } cases[] = {{"200000 100000\n", 2},    {"150000 100000\n", 2}, {"1000 100000\n", 1},
                 {"max 100000\n", INT_MAX}, {"", INT_MAX},          {"5 0\n", INT_MAX},
                 {"1e30 1\n", INT_MAX}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        put("v2/cpu.max", cases[i].text);
        cr_assert_eq(quota_cpus("self"), cases[i].cpus, "%s", cases[i].text);
    }
}

Test(quota, the_tightest_ancestor_wins_and_siblings_do_not_count) {
    mount_v2("0::/pods/pod:7/job\n");
    put("v2/pods/cpu.max", "800000 100000\n");
    put("v2/pods/pod:7/cpu.max", "150000 50000\n");
    put("v2/pods/pod:7/job/cpu.max", "max 100000\n");
    put("v2/pods/other/cpu.max", "100000 100000\n");
    cr_assert_eq(quota_cpus("self"), 3);
}

Test(quota, memory_is_limited_by_the_tightest_group_of_either_version) {
    mount_v2("0::/pod/job\n");
    put("v2/pod/job/memory.max", "max\n");
    cr_assert(quota_bytes("self") > 1e300);
    put("v2/pod/memory.max", "8589934592\n");
    cr_assert_eq(quota_bytes("self"), 8589934592.0);
    put("self/cgroup", "3:cpu:/other\n4:memory:/job\n");
    put("self/mountinfo", "30 22 0:26 / v1 rw - cgroup cgroup rw,memory\n");
    put("v1/other/memory.limit_in_bytes", "1\n");
    put("v1/job/memory.limit_in_bytes", "4096\n");
    cr_assert_eq(quota_bytes("self"), 4096);
}

Test(quota, v1_is_found_among_other_controllers) {
    put("self/cgroup", "5:cpuset:/tight\n4:cpu,cpuacct:/batch/job\n0::/\n");
    put("self/mountinfo", "31 22 0:27 / set rw - cgroup cgroup rw,cpuset\n"
                          "32 22 0:28 / my\\040cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
                          "33 22 0:29 / v2 rw - cgroup2 cgroup2 rw\n");
    put("my cpu/batch/job/cpu.cfs_quota_us", "-1\n");
    put("my cpu/batch/job/cpu.cfs_period_us", "100000\n");
    cr_assert_eq(quota_cpus("self"), INT_MAX);
    put("my cpu/batch/cpu.cfs_quota_us", "200000\n");
    put("my cpu/batch/cpu.cfs_period_us", "50000\n");
    put("my cpu/tight/cpu.cfs_quota_us", "1000\n");
    put("my cpu/tight/cpu.cfs_period_us", "1000\n");
    cr_assert_eq(quota_cpus("self"), 4);
}

Test(quota, a_container_sees_its_own_group_at_the_mount_point) {
    put("self/mountinfo", "32 22 0:28 /docker/ab cpu ro - cgroup cgroup rw,cpu\n");
    put("cpu/cpu.cfs_quota_us", "600000\n");
    put("cpu/cpu.cfs_period_us", "100000\n");
    put("self/cgroup", "4:cpu:/docker/ab\n");
    cr_assert_eq(quota_cpus("self"), 6);
    put("self/cgroup", "4:cpu:/docker/abc\n");
    cr_assert_eq(quota_cpus("self"), INT_MAX);
}

Test(quota, missing_or_garbled_files_mean_no_quota) {
    cr_assert_eq(quota_cpus("self"), INT_MAX);
    put("self/cgroup", "\nnonsense\n0::/\n");
    cr_assert_eq(quota_cpus("self"), INT_MAX);
    put("self/mountinfo", "\n - \n1 2 - cgroup2 x rw\n1 2 3 / \\04 - cgroup2\n");
    cr_assert_eq(quota_cpus("self"), INT_MAX);
}
