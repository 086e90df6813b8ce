/* What control groups allow. It shows in no affinity mask or resource limit. */
#ifndef PASSEL_NUMA_QUOTA_H
#define PASSEL_NUMA_QUOTA_H

/* The tightest quota, in CPUs rounded up, on a process's groups and their visible ancestors, under
 * cgroup v1 or v2; INT_MAX if there is none. `process` is a folder such as "/proc/self". */
int quota_cpus(const char *process);
/* Likewise for memory; INFINITY if there is none. */
double quota_bytes(const char *process);

#endif
