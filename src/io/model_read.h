#ifndef PASSEL_IO_MODEL_READ_H
#define PASSEL_IO_MODEL_READ_H

#include "io/source.h"

/* Whether an unread source starts as a model does, Passel's or LIBLINEAR's. */
bool model_is_next(source *input);
passel_status model_read(source *input, passel_model **model, passel_error *error);

#endif
