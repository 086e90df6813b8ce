#include "io/design_text.h"

#include <errno.h>
#include <string.h>

enum { STEP_BYTES = 64 << 10 };

static passel_status read_all(source *input, whole_text *text, const char *kind, int most_mebibytes,
                              passel_error *error) {
    int64_t size = 0;
    for (int64_t got = STEP_BYTES; got == STEP_BYTES; size += got) {
        if (size > (int64_t)most_mebibytes << 20)
            return FAIL(error, PASSEL_BAD_DATA, "%s: larger than %d MiB, the limit for a %s",
                        text->name, most_mebibytes, kind);
        if (!buffer_reserve(&text->memory, size + STEP_BYTES))
            return source_report(input, ENOMEM, 1, error);
        got = source_read(input, (char *)text->memory.data + size, STEP_BYTES);
    }
    if (input->failure)
        return source_report(input, input->failure, 1, error);
    char *bytes = text->memory.data;
    if (memchr(bytes, 0, size))
        return FAIL_AT(error, text->name, 1, "binary data or UTF-16; a %s is UTF-8 text", kind);
    bytes[size] = '\n';
    text->begin = bytes + (memcmp(bytes, "\xef\xbb\xbf", 3) == 0 ? 3 : 0);
    text->end = bytes + size;
    return PASSEL_OK;
}

passel_status whole_text_read(whole_text *text, const char *path, const char *kind,
                              int most_mebibytes, passel_error *error) {
    *text = (whole_text){.name = source_name(path)};
    source input;
    passel_status status = source_open(&input, path, error);
    if (status != PASSEL_OK)
        return status;
    status = read_all(&input, text, kind, most_mebibytes, error);
    source_close(&input);
    return status;
}
