/* Machines for tests. */
#ifndef PASSEL_TESTS_MACHINES_H
#define PASSEL_TESTS_MACHINES_H

#include "passel.h"

/* This machine. A failure ends the test. */
passel_machine *machine_here(int threads);
/* A plan for an hwloc synthetic description, such as "node:2 core:4 pu:2". */
passel_machine *machine_described(const char *description, int threads);

#endif
