/* SIGINT, SIGTERM and SIGHUP. They end the process at once, with the status 128 + the signal,
 * unless they are deferred: while there is state to save, or a file is being replaced. */
#ifndef PASSEL_CLI_SIGNALS_H
#define PASSEL_CLI_SIGNALS_H

#include "passel.h"

/* With `silent`, as on all ranks but one, ending at once prints nothing. */
void signals_start(bool silent);
/* From here on a signal only makes signals_came true. Another, 3 s later or more, ends the process.
 */
void signals_defer(void);
/* Fits passel_options.should_stop. */
bool signals_came(void *unused);
/* Makes an error of PASSEL_INTERRUPTED, which all ranks have, name the signal and what to do next.
 * Returns the error's status. */
passel_status signals_explain(const passel_machine *machine, const char *checkpoint,
                              passel_error *error);
/* For PASSEL_INTERRUPTED. On a rank that had no signal of its own, the least of the three. */
int signals_exit_status(void);

#endif
