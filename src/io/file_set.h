/* Several data files as one run of rows, which ranks divide among themselves in order. */
#ifndef PASSEL_IO_FILE_SET_H
#define PASSEL_IO_FILE_SET_H

#include "io/scan.h"
#include "ranks/ranks.h"

/* By all the ranks together, which all return the first fault. Refuses a set without rows. */
passel_status file_set_scan(const team *workers, const passel_files *files, rank_set *ranks,
                            const row_consumer *consumer, scan_totals *totals, passel_error *error);
/* The same for one source that is open and unread, and no ranks. */
passel_status file_set_scan_opened(const team *workers, source *input, const row_consumer *consumer,
                                   scan_totals *totals, passel_error *error);

#endif
