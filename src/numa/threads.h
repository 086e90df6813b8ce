/* OpenMP ends the process when it cannot start a thread, as under a limit on processes or on
 * memory. So threads are tried out first. */
#ifndef PASSEL_NUMA_THREADS_H
#define PASSEL_NUMA_THREADS_H

/* How many threads, from 1 to `wanted`, to ask of the parallel region that must come next. */
int threads_obtainable(int wanted);

#endif
