#ifndef PASSEL_IO_CONVERTED_CHECK_H
#define PASSEL_IO_CONVERTED_CHECK_H

#include "io/converted.h"
#include "io/converted_format.h"

/* What a reader takes of a file. */
typedef struct {
    converted_layout layout;
    span items[ARRAY_COUNT];
} converted_part;

/* The bytes of an array that the check reads. */
span converted_bytes_needed(const converted_part *part, array_kind array);
/* Checks every byte of the part against its checksum, and every item against what rows promise. */
passel_status converted_check(const team *workers, const section_reader *reader,
                              const converted_rows *file, const converted_part *part,
                              interrupt *watch, passel_error *error);

#endif
