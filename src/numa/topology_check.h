#ifndef PASSEL_NUMA_TOPOLOGY_CHECK_H
#define PASSEL_NUMA_TOPOLOGY_CHECK_H

#include "io/whole_text.h"

/* Refuses the damage to a topology's XML that hwloc 2.9 does not survive. */
passel_status topology_check(const whole_text *xml, passel_error *error);

#endif
