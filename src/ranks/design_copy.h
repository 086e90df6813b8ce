/* Rank 0 sends a mixing design while all the others receive it. */
#ifndef PASSEL_RANKS_DESIGN_COPY_H
#define PASSEL_RANKS_DESIGN_COPY_H

#include "ranks/ranks.h"

void design_send(rank_set *ranks, const passel_design *design);
/* NULL without memory. Release with passel_design_free. */
passel_design *design_receive(rank_set *ranks);

#endif
