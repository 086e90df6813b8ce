/* A fit ends anywhere within its tolerance, and where depends on the order of the rows and on
 * whether a row is repeated or weighted. On a few rows that shows in the weights, and it costs
 * nothing to rule out: such data is put in one canonical form first. */
#ifndef PASSEL_ENGINE_MERGED_ROWS_H
#define PASSEL_ENGINE_MERGED_ROWS_H

#include "io/data.h"

/* False too where the options ask for a method, which should see the rows as they were given. */
bool merged_rows_suit(const passel_data *data, const passel_options *options);
/* Drops the rows of weight 0, joins equal rows, and orders the rest by their content. `*weights` is
 * NULL for all ones, before and after. The new arrays are in `memory`; check its `failed`. */
void merge_rows(passel_data *data, double **weights, arena *memory);

#endif
