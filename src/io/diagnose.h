#ifndef PASSEL_IO_DIAGNOSE_H
#define PASSEL_IO_DIAGNOSE_H

#include "io/batch.h"

/* Says in the user's terms why the parser could not get past `stop` in `line`. */
void diagnose(const char *line, const char *stop, char cause[CAUSE_BYTES]);

#endif
