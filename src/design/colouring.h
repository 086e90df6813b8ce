/* Splitting links into few matchings, which is edge colouring. */
#ifndef PASSEL_DESIGN_COLOURING_H
#define PASSEL_DESIGN_COLOURING_H

#include "design/mixing.h"

int largest_degree(const mixing_link *links, int count);

/* Sets each link's `matching`. It uses as many as the largest degree when a short search finds a
 * way, and otherwise one more. `table` has room for nodes * nodes. */
void colour_links(int nodes, mixing_link *links, int count, int *table);

#endif
