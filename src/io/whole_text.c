#include "io/whole_text.h"

#include "base/limits.h"
#include "io/tokens.h"

#include <errno.h>
#include <string.h>

enum { STEP_BYTES = 64 << 10 };

static passel_status read_all(source *input, whole_text *text, const char *kind, int most_mebibytes,
                              passel_error *error) {
    int64_t size = 0;
    for (int64_t got = STEP_BYTES; got == STEP_BYTES; size += got) {
        if (!buffer_reserve(&text->memory, size + STEP_BYTES))
            return source_report(input, ENOMEM, 1, error);
        char *fresh = (char *)text->memory.data + size;
        got = source_read(input, fresh, STEP_BYTES);
        if (memchr(fresh, 0, got))
            return FAIL_AT(error, text->name, 1, "binary data or UTF-16; a %s is UTF-8 text", kind);
        if (size + got > MEBIBYTES(most_mebibytes))
            return FAIL(error, PASSEL_BAD_DATA, "%s: larger than %d MiB, the limit for a %s",
                        text->name, most_mebibytes, kind);
    }
    if (input->failure)
        return source_report(input, input->failure, 1, error);
    text->begin = text->memory.data;
    text->end = text->begin + size;
    memcpy(text->end, "\n", sizeof "\n");
    if (token_starts_with((token){text->begin, text->end}, BYTE_ORDER_MARK))
        text->begin += strlen(BYTE_ORDER_MARK);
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
