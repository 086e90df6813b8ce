/* Passel's binary files: a header, its checksum, sections, and one checksum of them all.
 *
 * The header starts with 8 bytes of magic and a uint32 version, has no padding, and gives the sizes
 * of the sections, which are thus checked before they are used. Checksums are XXH3-64, and each
 * seeds the next, so a reader takes the sections in the writer's order and sizes. */
#ifndef PASSEL_IO_SECTIONS_H
#define PASSEL_IO_SECTIONS_H

#include "io/output.h"
#include "io/source.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "arrays are written as they lie");

typedef struct {
    const char *noun;           /* as in "the model is truncated" */
    const char *foreign;        /* what to say of a file without the magic */
    const char *magic;          /* 8 bytes */
    uint32_t version;           /* the latest */
    const size_t *header_bytes; /* of each version, from 1 */
} file_format;

typedef struct {
    output file;
    uint64_t checksum;
} section_writer;

/* Fills in the header's magic and version. After success, call sections_commit. */
passel_status sections_create(section_writer *writer, const file_format *format, void *header,
                              const char *path, passel_error *error);
/* A failure is kept for sections_commit. */
void sections_put(section_writer *writer, const void *bytes, int64_t size);
/* For bytes whose checksums the caller puts in a section. */
void sections_put_unchecked(section_writer *writer, const void *bytes, int64_t size);
/* Puts the file in place if `status` is PASSEL_OK, else discards it and returns `status`. */
passel_status sections_commit(section_writer *writer, passel_status status, passel_error *error);

typedef struct {
    source *input;
    const file_format *format;
    uint64_t checksum;
    bool cut_short;
} section_reader;

/* Whether an unread source starts with the format's magic, or was cut within it. */
bool sections_are_next(source *input, const file_format *format);
/* Reads and checks the header of an unread source. What an older version lacks stays as it was. */
passel_status sections_open(section_reader *reader, const file_format *format, void *header,
                            source *input, passel_error *error);
/* False once the file has ended early. The bytes are not to be trusted before sections_finish. */
bool sections_get(section_reader *reader, void *bytes, int64_t size);
/* Refuses a file that was cut short or altered, or that goes on. */
passel_status sections_finish(section_reader *reader, passel_error *error);

typedef enum { FILE_CUT_SHORT, FILE_TOO_LONG, FILE_DAMAGED, FILE_IMPOSSIBLE } file_fault;

/* PASSEL_BAD_DATA in the fault's words, unless a failed read is behind it. */
passel_status sections_refuse(const section_reader *reader, file_fault fault, passel_error *error);

#endif
