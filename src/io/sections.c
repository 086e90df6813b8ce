#include "io/sections.h"

#include "base/numbers.h"

#include <string.h>
#include <xxhash.h>

enum { PIECE_BYTES = 1 << 20 };

typedef struct {
    char magic[8];
    uint32_t version;
} file_tag;

passel_status sections_create(section_writer *writer, const file_format *format, void *header,
                              const char *path, passel_error *error) {
    file_tag tag = {.version = format->version};
    memcpy(tag.magic, format->magic, sizeof tag.magic);
    memcpy(header, &tag, sizeof tag);
    if (output_open(&writer->file, path, error))
        return error->status;
    const size_t size = format->header_bytes[format->version - 1];
    writer->checksum = XXH3_64bits(header, size);
    output_write(&writer->file, header, size);
    output_write(&writer->file, &writer->checksum, sizeof writer->checksum);
    return PASSEL_OK;
}

/* In pieces, so that the disk works on one while the next is copied. */
void sections_put_unchecked(section_writer *writer, const void *bytes, int64_t size) {
    for (int64_t done = 0; done < size; done += PIECE_BYTES)
        output_write(&writer->file, (const char *)bytes + done, min_of(PIECE_BYTES, size - done));
}

void sections_put(section_writer *writer, const void *bytes, int64_t size) {
    sections_put_unchecked(writer, bytes, size);
    writer->checksum = XXH3_64bits_withSeed(bytes, size, writer->checksum);
}

passel_status sections_commit(section_writer *writer, passel_status status, passel_error *error) {
    if (!status)
        output_write(&writer->file, &writer->checksum, sizeof writer->checksum);
    return output_close(&writer->file, status, error);
}

bool sections_are_next(source *input, const file_format *format) {
    const int64_t size = min_of(source_peek(input), offsetof(file_tag, version));
    return size > 0 && memcmp(input->peeked, format->magic, size) == 0;
}

static passel_status refuse(const source *input, const char *before, const char *noun,
                            const char *after, passel_error *error) {
    if (input->failure > 0)
        return source_report(input, input->failure, 0, error);
    return FAIL(error, PASSEL_BAD_DATA, "%s: %s%s%s", input->name, before, noun, after);
}

passel_status sections_refuse(const section_reader *reader, file_fault fault, passel_error *error) {
    static const char *const AFTER[] = {
        [FILE_CUT_SHORT] = " is truncated: the file was cut short",
        [FILE_TOO_LONG] = "",
        [FILE_DAMAGED] = " is corrupt: its checksum does not match",
        [FILE_IMPOSSIBLE] = " is corrupt: it holds impossible values",
    };
    return refuse(reader->input, fault == FILE_TOO_LONG ? "other data follows the " : "the ",
                  reader->format->noun, AFTER[fault], error);
}

static bool take(section_reader *reader, void *bytes, int64_t size) {
    if (!reader->cut_short && size > 0)
        reader->cut_short = source_read(reader->input, bytes, size) < size;
    return !reader->cut_short;
}

passel_status sections_open(section_reader *reader, const file_format *format, void *header,
                            source *input, passel_error *error) {
    *reader = (section_reader){input, format};
    if (!sections_are_next(input, format))
        return refuse(input, "", format->foreign, "", error);
    file_tag tag;
    if (!take(reader, &tag, sizeof tag))
        return sections_refuse(reader, FILE_CUT_SHORT, error);
    if (tag.version > format->version)
        return FAIL(error, PASSEL_BAD_DATA,
                    "%s: the %s has format version %u, but this Passel reads up to version %u",
                    input->name, format->noun, tag.version, format->version);
    if (!tag.version)
        return sections_refuse(reader, FILE_IMPOSSIBLE, error);
    const size_t size = format->header_bytes[tag.version - 1];
    memcpy(header, &tag, sizeof tag);
    if (!take(reader, (char *)header + sizeof tag, (int64_t)(size - sizeof tag)) ||
        !take(reader, &reader->checksum, sizeof reader->checksum))
        return sections_refuse(reader, FILE_CUT_SHORT, error);
    if (reader->checksum != XXH3_64bits(header, size))
        return sections_refuse(reader, FILE_DAMAGED, error);
    return PASSEL_OK;
}

bool sections_get(section_reader *reader, void *bytes, int64_t size) {
    if (take(reader, bytes, size))
        reader->checksum = XXH3_64bits_withSeed(bytes, size, reader->checksum);
    return !reader->cut_short;
}

passel_status sections_finish(section_reader *reader, passel_error *error) {
    uint64_t checksum = 0;
    char more = 0;
    if (!take(reader, &checksum, sizeof checksum))
        return sections_refuse(reader, FILE_CUT_SHORT, error);
    if (source_read(reader->input, &more, 1))
        return sections_refuse(reader, FILE_TOO_LONG, error);
    if (reader->input->failure || checksum != reader->checksum)
        return sections_refuse(reader, FILE_DAMAGED, error);
    return PASSEL_OK;
}
