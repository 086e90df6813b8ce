/* A file that names data files, one on each line. */
#include "io/file_list.h"

#include "io/source.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

enum { STEP_BYTES = 64 << 10, MOST_BYTES = 256 << 20 };

static const char BLANKS[] = " \t", BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

static passel_status read_text(const char *path, buffer *text, passel_error *error) {
    source input;
    if (source_open(&input, path, error))
        return error->status;
    int64_t size = 0, got = STEP_BYTES;
    bool binary = false;
    for (; got == STEP_BYTES && size <= MOST_BYTES && !binary; size += got) {
        bool roomy = buffer_reserve(text, size + STEP_BYTES + 1);
        got = roomy ? source_read(&input, (char *)text->data + size, STEP_BYTES) : 0;
        input.failure = roomy ? input.failure : ENOMEM;
        binary = got > 0 && memchr((char *)text->data + size, 0, got);
    }
    source_close(&input);
    if (input.failure)
        return source_report(&input, input.failure, 1, error);
    if (binary || size > MOST_BYTES)
        return FAIL_AT(error, input.name, 1, "a list of files is %s",
                       binary ? "UTF-8 text, and this has NUL bytes" : "at most 256 MiB long");
    return PASSEL_OK;
}

/* Appends the path on a line, if there is one. */
static bool add_line(file_list *list, const char *folder, char *line, int64_t number) {
    line += strncmp(line, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) ? 0 : strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    for (char *end = strchr(line, 0); end > line && strchr(BLANKS, end[-1]);)
        *--end = 0;
    if (!*line || *line == '#')
        return true;
    bool as_written = *line == '/' || (!strcmp(folder, ".") && strcmp(line, "-") != 0);
    size_t size = strlen(folder) + strlen(line) + 2;
    char *path = ARENA_ARRAY(&list->memory, char, (int64_t)size);
    if (!path || !BUFFER_RESERVE(&list->entries, listed_file, list->count + 1))
        return false;
    snprintf(path, size, "%s%s%s", as_written ? "" : folder, as_written ? "" : "/", line);
    ((listed_file *)list->entries.data)[list->count++] = (listed_file){path, number};
    return true;
}

passel_status file_list_read(const char *path, file_list *list, passel_error *error) {
    buffer text = {0};
    passel_status status = read_text(path, &text, error);
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    const char *folder = strncmp(path, "/dev/fd/", strlen("/dev/fd/")) ? dirname(copy) : ".";
    int64_t number = 0;
    for (char *line = text.data, *next; !status && line && *line; line = next) {
        char *end = line + strcspn(line, "\r\n");
        next = end + (*end != 0) + !strncmp(end, "\r\n", 2);
        *end = 0;
        if (!add_line(list, folder, line, ++number))
            status = FAIL_NO_MEMORY(error);
    }
    buffer_release(&text);
    if (!status && list->count == 0)
        return FAIL_AT(error, source_name(path), 1, "%s", "the list names no files");
    return status;
}

void file_list_release(file_list *list) {
    buffer_release(&list->entries);
    arena_release(&list->memory);
}
