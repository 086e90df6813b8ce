/* A checkpoint's parts to and from its file, which rank 0 alone touches. docs/formats.md has the
 * layout. All ranks call these together, and fail alike unless memory runs out. */
#ifndef PASSEL_RESUME_CHECKPOINT_FILE_H
#define PASSEL_RESUME_CHECKPOINT_FILE_H

#include "resume/checkpoint.h"

/* Checks the file, if there is one, against the book's identity. Unless `data` is NULL it then
 * loads the parts, with the duals of this rank's rows. */
passel_status checkpoint_file_read(checkpoint *book, const passel_data *data, passel_error *error);
passel_status checkpoint_file_write(const checkpoint *book, double passes, passel_error *error);

#endif
