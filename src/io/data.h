#ifndef PASSEL_IO_DATA_H
#define PASSEL_IO_DATA_H

#include "base/rows.h"
#include "io/features.h"
#include "passel.h"

struct passel_data {
    char *name; /* for messages */
    sparse_rows rows;
    const double *label;
    feature_table *features;
};

#endif
