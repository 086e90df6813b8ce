/* Column generation: SDP (19) over candidates that are invented for its dual. */
#ifndef PASSEL_DESIGN_COLUMNS_H
#define PASSEL_DESIGN_COLUMNS_H

#include "design/master.h"

/* Extends the pool, and replaces `best` by any better mixture. If `quick`, it solves only once. */
bool generate_columns(master_problem *master, bool quick, mixture *best);

#endif
