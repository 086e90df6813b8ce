#ifndef PASSEL_IO_DATA_ADOPT_H
#define PASSEL_IO_DATA_ADOPT_H

#include "io/converted.h"
#include "io/data.h"

/* Makes the file's own rows the data's, where they lie, and takes over the file's image. False
 * without memory. */
bool data_adopt(const team *workers, converted_rows *file, passel_data *data);

#endif
