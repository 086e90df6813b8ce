/* Keeps the exact values of the columns that float32 would erase. */
#ifndef PASSEL_IO_REMAINDERS_H
#define PASSEL_IO_REMAINDERS_H

#include "io/crowding.h"
#include "io/data.h"
#include "ranks/ranks.h"

/* Gives finished rows their remainders, if they need any. By all ranks together. The values must be
 * the data's own, or absent. False without memory. */
bool remainders_keep(const team *workers, rank_set *ranks, passel_data *data, exact_source exact);

/* The source of rows whose values were split into `values` and `low_parts`. */
exact_source split_values_of(const passel_data *data, bool has_extreme_values);

/* A value for each entry of the row, as exact as the rows hold it. The digits are as in
 * passel_data. */
void rows_exact_row(const sparse_rows *rows, bool keeps_digits, const uint32_t *low, int64_t row,
                    double *values);

static inline void data_exact_row(const passel_data *data, int64_t row, double *values) {
    rows_exact_row(&data->rows, data->keeps_digits, data->low, row, values);
}

#endif
