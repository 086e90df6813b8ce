#include "cli/text.h"

#include "cli/cli.h"

#include <stdlib.h>
#include <string.h>

static ssize_t append(void *context, const char *bytes, size_t size) {
    cli_text *text = context;
    if (text->size + size > text->capacity) {
        size_t capacity = 2 * (text->size + size);
        char *grown = realloc(text->bytes, capacity);
        if (!grown)
            return 0;
        text->bytes = grown;
        text->capacity = capacity;
    }
    memcpy(text->bytes + text->size, bytes, size);
    text->size += size;
    return (ssize_t)size;
}

passel_status cli_text_open(cli_text *text, passel_error *error) {
    text->stream = fopencookie(text, "w", (cookie_io_functions_t){.write = append});
    return text->stream ? PASSEL_OK : cli_no_memory(error);
}

passel_status cli_text_save(cli_text *text, const char *path, passel_error *error) {
    if (fflush(text->stream) != 0 || ferror(text->stream))
        return cli_no_memory(error);
    return passel_write_file(path, text->bytes, text->size, error);
}

void cli_text_close(cli_text *text) {
    if (text->stream)
        fclose(text->stream);
    free(text->bytes);
    *text = (cli_text){0};
}
